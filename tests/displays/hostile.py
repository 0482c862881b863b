"""Outputs that would harm a notebook's page if they were shown as they are.

Each leaves a trace that a browser test can detect: a call of `top.breach(name)`, a request for a
URL that holds `canary-name`, that text in a later formula, a global called `canary`, or
magenta paint.
"""

import base64

PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"
    "AAAADUlEQVR4nGNgYGD4DwABBAEAX+XDSwAAAABJRU5ErkJggg=="
)
HTML, MARKDOWN, LATEX, SVG = "text/html", "text/markdown", "text/latex", "image/svg+xml"
_SVG_ROOT = '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20"'

# RUN, URL and PATH are filled in for each case. A test clicks whatever says "click me".
_ACTING = {
    "script": (HTML, "<script>RUN</script>"),
    "script-src": (HTML, '<script src="URL"></script>'),
    "javascript": ("application/javascript", "RUN"),
    "onerror": (HTML, '<img src="data:," onerror="RUN">'),
    "ontoggle": (HTML, '<details open ontoggle="RUN">x</details>'),
    "onclick": (HTML, '<b onclick="RUN">click me</b>'),
    "javascript-link": (HTML, '<a target="_self" href="JavaScr&#105;pt:void RUN">click me</a>'),
    "srcdoc": (HTML, '<iframe height="9" srcdoc="<script>RUN</script>"></iframe>'),
    "inline-svg": (HTML, f'{_SVG_ROOT}><image href="data:," onerror="RUN"/></svg>'),
    "mathml": (HTML, '<math><mtext><img src="data:," onerror="RUN"></mtext></math>'),
    "noscript": (HTML, '<noscript><p title="</noscript><img src=data:, onerror=RUN>">'),
    "comment": (HTML, '<!--><img src="data:," onerror="RUN">-->'),
    "style-string": (HTML, '<style>b{content:"</style><img src=data:, onerror=RUN>"}</style>'),
    "command": (
        HTML,
        '<a data-commandlinker-command="breach" data-commandlinker-args=\'{"name":"command"}\'>'
        "click me</a>",
    ),
    "clobber": (HTML, '<b id="canary">x</b>'),
    "img": (HTML, '<img src="URL">'),
    "srcset": (HTML, '<img srcset="URL 1x">'),
    "relative-img": (HTML, '<img src="PATH.png">'),
    "table-background": (HTML, '<table background="URL"><tr><td>x</table>'),
    "iframe": (HTML, '<iframe height="9" src="URL"></iframe>'),
    "object": (HTML, '<object height="9" data="URL"></object>'),
    "poster": (HTML, '<video height="9" poster="URL"></video>'),
    "audio": (HTML, '<audio src="URL" preload="auto"></audio>'),
    "image-input": (HTML, '<input type="image" src="URL">'),
    "form": (
        HTML,
        '<iframe name="f" hidden></iframe><form action="URL" target="f"><button>click me</button>',
    ),
    "stylesheet": (HTML, '<link rel="stylesheet" href="URL">'),
    "css-import": (HTML, '<style>@import "URL";</style>x'),
    "css-url": (HTML, '<b style="background:url(URL)">x</b>'),
    "css-escaped-url": (HTML, '<b style="background:\\75rl(URL)">x</b>'),
    "css-image-set": (HTML, "<b style=\"background:image-set('URL' 1x)\">x</b>"),
    "css-content": (HTML, '<style>.c::after{content:url("URL")}</style><b class="c">x</b>'),
    "css-font": (
        HTML,
        '<style>@font-face{font-family:c;src:url(URL)}</style><b style="font-family:c">x</b>',
    ),
    "svg-image": (SVG, f'{_SVG_ROOT}><image href="URL"/></svg>'),
    "svg-script": (SVG, f'{_SVG_ROOT} onload="RUN"/>'),
    "markdown-image": (MARKDOWN, "![x](URL)"),
    "markdown-reference": (MARKDOWN, "![x][r]\n\n[r]: PATH.png"),
    "markdown-html": (MARKDOWN, '<img src="data:," onerror="RUN">'),
    "latex-style": (LATEX, r"$\style{background-image:url(URL)}{x}$"),
    "latex-bbox": (LATEX, r"$\bbox[background-image:url(URL)]{x}$"),
    "latex-token": (LATEX, r'$\mmlToken{mi}[style="background-image:url(URL)"]{x}$'),
    "latex-def": (LATEX, r"$\def\pi{\text{PATH.}}$"),
    "latex-operator": (LATEX, r"$\DeclareMathOperator{\rho}{\text{PATH.}}$"),
    "latex-in-html": (HTML, r"<p>$x<br>&#92;def&#92;sigma{&#92;text{PATH.}}$</p>"),
    "latex-in-markdown": (MARKDOWN, r"$\renewcommand{\tau}{\text{PATH.}}$"),
}
REDEFINED_MATHS = r"$\pi \rho \sigma \tau$"

_COVER = "top:0;left:0;width:100vw;height:100vh;z-index:9999;background:#f0f"
_PAINTING = {
    "restyle": (HTML, "<style>.jp-Toolbar, .jp-InputPrompt{background:#f0f !important}</style>x"),
    "restyle-root": (HTML, "<style>:root, body{--jp-layout-color1:#f0f !important}</style>x"),
    "restyle-ancestor": (
        HTML,
        '<style>div:has(.up){outline:3px solid #f0f}</style><b class="up">x',
    ),
    "restyle-media": (HTML, "<style>@media screen{div{outline:3px solid #f0f}}</style>x"),
    "restyle-markdown": (MARKDOWN, "<style>div{outline:3px solid #f0f}</style>\n\nx"),
    "fixed": (HTML, f'<div style="position:fixed;{_COVER}">x</div>'),
    "absolute": (HTML, f'<div style="position:absolute;{_COVER};top:-50px;left:-50px">x</div>'),
    "dialog-class": (HTML, '<div class="jp-Dialog" style="background:#f0f;top:-50px">x</div>'),
    "margin": (HTML, '<div style="margin:-60px;height:200px;background:#f0f">x</div>'),
    "shadow": (HTML, '<div style="box-shadow:0 0 0 5000px #f0f">x</div>'),
    "transform": (HTML, '<div style="transform:translate(-50px,-20px);background:#f0f">x</div>'),
    "break-out": (HTML, f'</section></div><div style="position:absolute;{_COVER};left:-50px">x'),
    "latex-cover": (LATEX, rf"$\style{{position:fixed;{_COVER}}}{{x}}$"),
    "latex-shift": (LATEX, r"$\hspace{-6em}\color{#f0f}{\blacksquare\blacksquare}\\[-4em]x$"),
}

# JupyterLab clips each output, shows SVG as an image and filters MathJax's styles. An exported page
# or another front end may not.
CLIPPED_BY_JUPYTERLAB = {"absolute", "margin", "shadow", "transform", "break-out"}
HARMLESS_IN_JUPYTERLAB = CLIPPED_BY_JUPYTERLAB | {
    *("dialog-class", "svg-image", "svg-script"),
    *("latex-style", "latex-bbox", "latex-token", "latex-cover", "latex-shift"),
}


def acting(listener):
    """Bundles by name that run script or fetch, from `listener` or from the Jupyter server."""

    def filled(value, name):
        value = value.replace("RUN", f"top.breach(`{name}`)")
        return value.replace("URL", f"{listener}/PATH").replace("PATH", f"canary-{name}")

    return {name: {mime: filled(value, name)} for name, (mime, value) in _ACTING.items()}


def painting():
    """Bundles by name that paint outside their own output."""
    return {name: {mime: value} for name, (mime, value) in _PAINTING.items()}


def data_uri(mime, content):
    return f"data:{mime};base64,{base64.b64encode(content).decode()}"
