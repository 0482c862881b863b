"""The extension of Jupyter's server. It keeps a sandboxed notebook from the host's kernels."""

from __future__ import annotations

from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join

from ..control.notebooks import NotebookRecords
from .contents import guard_contents
from .enforcement import SandboxServer
from .handlers import LibraryHandler, NotebookHandler, RelayHandler
from .kernels import KernelChooser, guard_sessions

_EXPORT = "nb_sandbox.notebook.export.ExportFrames"
"""The server's own exports don't read jupyter_nbconvert_config.py."""


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _link_jupyter_server_extension(server: ServerApp) -> None:
    SandboxServer(parent=server).before_extensions_load()


def _load_jupyter_server_extension(server: ServerApp) -> None:
    options = SandboxServer(parent=server)
    with options.stopping_on_failure():
        kernels = KernelChooser(server)
        notebooks = NotebookRecords(server.contents_manager.root_dir)
        guard_sessions(server, notebooks, kernels)
        guard_contents(server, notebooks, kernels)
        options.after_extensions_load(kernels)
    base = url_path_join(server.base_url, "nb-sandbox")
    records = {"notebooks": notebooks, "is_enforced": kernels.is_enforced}
    handlers = [
        (f"{base}/kernels/([0-9a-f-]{{36}})", RelayHandler),
        (f"{base}/notebooks/(.+)", NotebookHandler, records),
        (f"{base}/libraries/(plotly|vega)", LibraryHandler),
    ]
    server.config.HTMLExporter.default_preprocessors.append(_EXPORT)
    server.web_app.add_handlers(".*$", handlers)  # type: ignore[no-untyped-call]
    server.web_app.settings.setdefault("page_config_data", {})["nbSandboxRelay"] = "on"
