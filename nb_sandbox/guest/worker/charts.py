"""Chart libraries, set up so that each output is a spec, or a page that can stand in a frame.

This is for convenience only: the host trusts nothing that is made here.
"""

from __future__ import annotations

import builtins
import contextlib
import functools
import os
from types import SimpleNamespace
from typing import Any

from ...protocol.worker_messages import PAGE
from .import_hooks import after_import


def prepare() -> None:
    """Arrange to set the libraries up if they are ever imported."""
    set_ups = {
        "plotly.io._renderers": _plotly,
        "altair": _altair,
        "bokeh.io": _bokeh,
        "itables.javascript": _itables,
        "logging": _hide_font_cache_warning,
    }
    for name, set_up in set_ups.items():
        after_import(name, functools.partial(_if_it_fits, set_up))


def _if_it_fits(set_up: Any, module: Any) -> None:
    """Another version, or a file of the same name, must still import. It keeps its own outputs."""
    with contextlib.suppress(AttributeError, ImportError):
        set_up(module)


def _hide_font_cache_warning(logging: Any) -> None:
    """Each new sandbox has an empty home, so Matplotlib builds that cache in every one."""
    logging.getLogger("matplotlib.font_manager").addFilter(
        lambda record: "building the font cache" not in str(record.msg)
    )


def _plotly(module: Any) -> None:
    """Each renderer for plotly.js, which are those that have a config, gives only the spec."""
    renderers = module.renderers
    for name in list(renderers):
        if hasattr(renderers[name], "config"):
            renderers[name] = module.plotly_renderer
    if not os.environ.get("PLOTLY_RENDERER"):
        renderers.default = "plotly_mimetype"
    # It won't display without these two, though it reads only the version of the first.
    if getattr(module, "nbformat", None) is None:
        module.nbformat = SimpleNamespace(__version__="5.0.0")
    if getattr(module, "ipython_display", None) is None and hasattr(builtins, "display"):
        module.ipython_display = SimpleNamespace(display=builtins.display)


def _altair(altair: Any) -> None:
    altair.renderers.enable("mimetype")
    for name in "default", "html", "colab", "kaggle", "zeppelin", "notebook", "jupyter", "browser":
        altair.renderers.register(name, altair.renderers.get())


def _bokeh(io: Any) -> None:
    def load(resources: Any = None, *_: Any, **__: Any) -> None:
        from bokeh.resources import Resources

        _show_library("BokehJS", (resources or Resources()).render())

    def show(plot: Any, *_: Any, **__: Any) -> None:
        from bokeh.embed import components
        from IPython.display import display

        script, place = components(plot)
        display({"text/html": place + script, "text/plain": "<Bokeh plot>"}, raw=True)

    io.install_notebook_hook("jupyter", load, show, io.notebook.show_app, overwrite=True)


def _itables(module: Any) -> None:
    start = module.init_notebook_mode

    @functools.wraps(start)
    def init_notebook_mode(*args: Any, **options: Any) -> None:
        from IPython.utils.capture import capture_output

        with capture_output(stdout=False, stderr=False) as shown:
            start(*args, **options)
        _show_library("ITables", "".join(each.data.get("text/html", "") for each in shown.outputs))

    module.init_notebook_mode = init_notebook_mode


def _show_library(name: str, html: str) -> None:
    """Frames share nothing, so the page runs this at the start of each."""
    from IPython.display import display

    text = f"{name} is ready. Keep this output: later ones need it."
    display({PAGE: {"html": html, "library": name}, "text/plain": text}, raw=True)
