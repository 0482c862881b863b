"""The extension of Jupyter's server. It keeps a sandboxed notebook from the host's kernels."""

from __future__ import annotations

from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join

from . import contents, routes, sessions
from .enforcement import SandboxServer
from .kernels import Kernels
from .notebooks import NotebookHandler, Notebooks
from .relay import Relay


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _link_jupyter_server_extension(server: ServerApp) -> None:
    SandboxServer(parent=server).before_extensions_load()


def _load_jupyter_server_extension(server: ServerApp) -> None:
    options = SandboxServer(parent=server)
    with options.stopping_on_failure():
        kernels = Kernels(server)
        notebooks = Notebooks(server, kernels)
        sessions.guard(server, notebooks)
        contents.guard(server, notebooks)
        routes.refuse(server, routes.is_notebook_as_media, "A notebook is not an image.")
        options.after_extensions_load(kernels)
    base = url_path_join(server.base_url, "nb-sandbox")
    handlers = [
        (f"{base}/kernels/([0-9a-f-]{{36}})", Relay),
        (f"{base}/notebooks/(.+)", NotebookHandler, {"notebooks": notebooks}),
    ]
    server.web_app.add_handlers(".*$", handlers)  # type: ignore[no-untyped-call]
    server.web_app.settings.setdefault("page_config_data", {})["nbSandboxRelay"] = "on"
