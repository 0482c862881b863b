"""The manual as a site. scripts/docs builds it."""

from ipython_pygments_lexers import IPython3Lexer

project = html_title = "nb-sandbox"
copyright = "the nb-sandbox contributors"
extensions = ["myst_parser"]
exclude_patterns = ["_site"]
html_theme = "furo"
html_show_sourcelink = False
highlight_language = "text"
myst_heading_anchors = 3


def setup(app):
    # The examples are notebook cells, with magics.
    app.add_lexer("python", IPython3Lexer)
