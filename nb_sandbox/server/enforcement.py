"""``SandboxServer``: with ``enforce``, no client's code runs on the host."""

from __future__ import annotations

import os
import posixpath
import site
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from IPython.core.application import ENV_CONFIG_DIRS, SYSTEM_CONFIG_DIRS
from IPython.paths import get_ipython_dir
from jupyter_client.kernelspec import KernelSpec, NoSuchKernel
from jupyter_core.paths import jupyter_config_path, jupyter_path
from jupyter_server.serverapp import ServerApp
from jupyter_server.services.contents.manager import copy_pat
from jupyter_server.services.sessions.handlers import SessionRootHandler
from jupyter_server.utils import url_path_join
from tornado import web
from traitlets import Bool, List, Unicode
from traitlets.config import Configurable

from ..config.policy import user_state_dir
from ..config.served import Served
from ..errors import PolicyError
from .hooks import RequestTest, Steps, around, as_http_error, refuse, route_first
from .kernels import KernelChooser

_HARMLESS_EXTENSIONS = {
    *("jupyterhub", "jupyterlab", "nb_sandbox", "nbclassic", "notebook", "notebook_shim"),
    # These reach files and kernels only through the server's managers.
    *("jupyter_collaboration", "jupyter_server_fileid", "jupyter_server_ydoc"),
    *("jupyter_mcp_server", "jupyter_server_nbmodel"),
}


class SandboxServer(Configurable):
    enforce = Bool(False, help="Give clients only sandboxed kernels.").tag(config=True)
    allowed_extensions = List(
        Unicode(),
        help="Further server extensions to load under enforce, by their package's name. "
        "Any that runs a client's code, or starts a kernel of its own, is a way to the host.",
    ).tag(config=True)

    parent: ServerApp

    @contextmanager
    def stopping_on_failure(self) -> Iterator[None]:
        """Jupyter logs an extension's failure and goes on, which would leave the host open."""
        try:
            yield
        except Exception as error:
            if not self.enforce:
                raise
            raise SystemExit(f"Can't enforce sandboxes, so Jupyter stops. {error}") from None

    def before_extensions_load(self) -> None:
        if not self.enforce:
            return
        server = self.parent
        with self.stopping_on_failure():
            server.terminals_enabled = server.allow_external_kernels = False
            # An export runs LaTeX or a browser on the notebook, with templates from the root.
            services = [each for each in server.default_services if each != "nbconvert"]
            server.default_services = tuple(services)  # type: ignore[assignment]
            allowed = _HARMLESS_EXTENSIONS.union(self.allowed_extensions)
            for name, extension in server.extension_manager.extensions.items():
                if extension.enabled and not allowed & {name, name.partition(".")[0]}:
                    extension.enabled, extension.extension_points = False, {}
                    server.log.warning("%s | is off: not in SandboxServer.allowed_extensions", name)
            if lab := server.extension_manager.extension_points.get("lab"):
                lab.app.extension_manager, lab.app.lock_all_plugins = "readonly", True

    def after_extensions_load(self, kernels: KernelChooser) -> None:
        if not self.enforce:
            return
        server = self.parent
        if server.gateway_config.gateway_enabled:
            raise PolicyError("The kernels are a gateway's. Enforce it where they start.")
        served = _served(server)
        _pin_kernels(server, kernels, served)
        _guard_files(server.contents_manager, served)
        server.web_app.settings.setdefault("page_config_data", {})["buildAvailable"] = False

        def posts_to(*paths: str) -> RequestTest:
            whole = [url_path_join(server.base_url, path) for path in paths]
            return lambda request: request.method == "POST" and request.path in whole

        installing = posts_to("lab/api/build", "lab/api/extensions", "lab/api/plugins")
        reason = "This server runs code only in sandboxes, so its extensions can't be changed."
        refuse(server, installing, reason)
        route_first(server, posts_to("api/sessions"), _NewSession, kernels=kernels)


def _served(server: Any) -> Served:
    root, ipython = os.path.abspath(server.contents_manager.root_dir), get_ipython_dir()
    settings = [
        *(*jupyter_config_path(), *jupyter_path(), server.runtime_dir, str(user_state_dir())),
        *(ipython, os.path.join(ipython, "profile_default"), *ENV_CONFIG_DIRS, *SYSTEM_CONFIG_DIRS),
        *filter(None, [server.config_file]),
        *server.kernel_spec_manager.kernel_dirs,
        *filter(os.path.isabs, os.get_exec_path()),
        *(sys.prefix, sys.base_prefix, site.getusersitepackages(), str(Path(__file__).parents[1])),
    ]
    real = Path(os.path.realpath(root))
    if any(Path(os.path.realpath(each)) == real for each in settings):
        raise PolicyError(
            f"It serves {root}, which it also takes programs or settings from. "
            "Give the notebooks a folder of their own, with --ServerApp.root_dir."
        )
    forms = (os.path.abspath, os.path.realpath)
    apart = [
        each for each in settings + sys.path if not real.is_relative_to(os.path.realpath(each))
    ]
    is_imported = not set(sys.path) <= set(apart)
    return Served(root, sorted({form(each) for each in apart for form in forms}), is_imported)


def _pin_kernels(server: Any, kernels: KernelChooser, served: Served) -> None:
    specs, manager = kernels.pin(), server.kernel_spec_manager
    server.kernel_manager.default_kernel_name = kernels.sandboxed()
    for spec in specs.values():
        spec.env = {**spec.env, **served.as_env()}

    def get_kernel_spec(kernel_name: str) -> KernelSpec:
        if kernel_name.lower() not in specs:
            raise NoSuchKernel(kernel_name)
        return specs[kernel_name.lower()]

    manager.get_kernel_spec = get_kernel_spec
    manager.find_kernel_specs = lambda: {name: spec.resource_dir for name, spec in specs.items()}


def _guard_files(manager: Any, served: Served) -> None:
    manager.allow_hidden = False

    def check(*paths: str) -> None:
        for path in paths:
            served.check(os.path.join(served.root, *path.split("/")))

    @around(manager, "save")
    def save(model: object, path: str = "") -> Steps:
        check(path)
        yield

    @around(manager, "rename")
    def rename(old_path: str, new_path: str) -> Steps:
        check(old_path, new_path)
        yield

    @around(manager, "delete")
    def delete(path: str) -> Steps:
        check(path)
        yield

    @around(manager, "restore_checkpoint")
    def restore_checkpoint(checkpoint_id: str, path: str) -> Steps:
        check(path)
        yield

    @around(manager, "copy")
    def copy(from_path: str, to_path: str | None = None) -> Steps:
        """A folder is copied with no ``save``, and loses any ``-Copy1`` from its name."""
        folder, name = posixpath.split(from_path.strip("/"))
        for each in (name, copy_pat.sub(".", name)):
            check(posixpath.join(folder if to_path is None else to_path, each))
        yield


class _NewSession(SessionRootHandler):
    """Jupyter's own would report a refused kernel as a fault of the server's."""

    def initialize(self, kernels: KernelChooser) -> None:
        self._kernels = kernels

    @web.authenticated
    async def post(self) -> None:
        with as_http_error():
            self._kernels.choose((self.get_json_body() or {}).get("kernel", {}).get("name"))
        await super().post()  # type: ignore[misc]
