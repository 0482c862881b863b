"""Installed by nb-sandbox, so that a notebook's HTML has the charts that its sandbox made.

An upgrade replaces this file. Your own settings go in ~/.jupyter/jupyter_nbconvert_config.py.
"""

from importlib.util import find_spec

# After pip install --user, the Jupyter of every other environment reads this file too.
if find_spec("nb_sandbox"):
    c = get_config()  # noqa: F821
    c.HTMLExporter.default_preprocessors.append("nb_sandbox.notebook.export.ExportFrames")
