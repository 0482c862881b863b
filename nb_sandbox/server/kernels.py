"""Gives a sandboxed notebook a sandboxed kernel, by each route on which it can get a kernel."""

from __future__ import annotations

import posixpath
from typing import Any

from jupyter_client.kernelspec import KernelSpec, KernelSpecManager, NoSuchKernel
from jupyter_core.utils import ensure_async
from jupyter_server.serverapp import ServerApp
from tornado import web

from ..config.served import KERNEL, METADATA_KEY
from ..control.notebooks import NotebookRecords, local_path
from ..errors import PolicyError, SandboxError
from .hooks import instead_of


class KernelChooser:
    """Which of a server's kernels are sandboxed, and which one a request gets."""

    def __init__(self, server: ServerApp) -> None:
        # A gateway's kernels have the names that they would have here.
        local = None if server.gateway_config.gateway_enabled else server.kernel_spec_manager
        self._specs = local or KernelSpecManager(parent=server)
        self._configured = server.kernel_manager.default_kernel_name
        self._pinned: dict[str, KernelSpec | None] | None = None

    @property
    def is_enforced(self) -> bool:
        return self._pinned is not None

    def pin(self) -> dict[str, KernelSpec]:
        """From now on, read no kernelspec again and give only sandboxed kernels. Return those."""
        self._pinned = {name: self.spec(name) for name in self._specs.find_kernel_specs()}
        return {n: spec for n, spec in self._pinned.items() if spec and self.is_sandboxed(n)}

    def spec(self, name: object) -> KernelSpec | None:
        if not (name and isinstance(name, str)):
            return None
        if self._pinned is not None:
            return self._pinned.get(name.lower())
        try:
            found: KernelSpec = self._specs.get_kernel_spec(name)
        except (NoSuchKernel, OSError, ValueError):
            return None
        return found

    def is_sandboxed(self, name: object) -> bool:
        spec = self.spec(name)
        return spec is not None and METADATA_KEY in spec.metadata

    def sandboxed(self, *wanted: str | None) -> str:
        """Return the first of these that is sandboxed, or else the server's usual one."""
        for name in (*wanted, self._configured, KERNEL, *(self._pinned or ())):
            if name and self.is_sandboxed(name):
                return name.lower()
        raise PolicyError(
            "This must run in a sandbox, and Jupyter has no sandboxed kernel. "
            "Install it with: nb-sandbox setup --kernel"
        )

    def choose(self, requested: str | None, recorded: str = "") -> str | None:
        """``recorded`` is the kernel of the notebook that it is for, if that is sandboxed."""
        if not (recorded or self.is_enforced):
            return requested
        if requested and not recorded and not self._is_python(requested):
            raise PolicyError(
                f"This server runs code only in sandboxes, and has none for the kernel "
                f"{str(requested)[:80]!a}. Ask for {self.sandboxed()!a}, or for any Python kernel."
            )
        return self.sandboxed(requested, recorded)

    def _is_python(self, name: str) -> bool:
        spec = self.spec(name)
        return str(spec.language if spec else name).lower().startswith("python")


def guard_sessions(server: ServerApp, notebooks: NotebookRecords, kernels: KernelChooser) -> None:
    sessions, running = server.session_manager, server.kernel_manager

    async def exists(path: str | None) -> bool:
        """The manager is asked, since it may keep its files elsewhere than on this disk."""
        contents: Any = server.contents_manager
        try:
            return bool(await ensure_async(contents.file_exists(local_path(path))))
        except web.HTTPError:
            return False

    def name_of(kernel_id: str) -> str:
        return str(running.get_kernel(kernel_id).kernel_name) if kernel_id in running else ""

    def is_outside(path: str | None, kernel_id: str) -> bool:
        is_sandboxed = notebooks.kernel(path)
        return bool(is_sandboxed) and not kernels.is_sandboxed(name_of(kernel_id))

    async def record(path: str | None, kind: str | None, kernel: str | None) -> None:
        kernel = kernel or running.default_kernel_name
        if kind != "console" and kernels.is_sandboxed(kernel) and await exists(path):
            notebooks.set_kernel(path, kernel.lower())

    @instead_of(running, "start_kernel")
    async def start_kernel(start: Any, **options: Any) -> Any:
        """With no session, as agents start one. They give the notebook as its ``path``."""
        path = options.get("path")
        kernel = kernels.choose(options.get("kernel_name"), notebooks.kernel(path))
        if notebooks.file(path).endswith(".ipynb"):
            await record(path, "notebook", kernel)
        if kernels.is_enforced and path is None:
            # It would start in the server's own working folder, which may not be served.
            options["path"] = ""
        return await start(**options | {"kernel_name": kernel})

    @instead_of(sessions, "start_kernel_for_session")
    async def start_for_session(
        start: Any,
        session_id: str,
        path: str | None,
        name: str | None,
        type: str | None,
        kernel_name: str | None,
        **options: Any,
    ) -> Any:
        notebook = path
        if name and not (notebooks.kernel(path) or await exists(path)):
            # JupyterLab starts at a made-up path in the notebook's folder, and corrects it later.
            notebook = posixpath.join(posixpath.dirname(path or ""), name)
        kernel = kernels.choose(kernel_name, notebooks.kernel(notebook))
        present = {each["id"]: each["kernel"] for each in await sessions.list_sessions()}
        if session_id not in present:
            await record(notebook, type, kernel)
        elif kernel != kernel_name and kernel == present[session_id]["name"]:
            # Asking for the host's kernel must not cost the sandbox's variables.
            return present[session_id]["id"]
        return await start(session_id, path, name, type, kernel, **options)

    @instead_of(sessions, "create_session")
    async def create_session(
        create: Any,
        path: str | None = None,
        name: str | None = None,
        type: str | None = None,
        kernel_name: str | None = None,
        kernel_id: str | None = None,
    ) -> Any:
        """With the id of a kernel that runs already."""
        if kernel_id and kernel_id in running:
            if is_outside(path, kernel_id):
                kernel_id = None
            else:
                await record(path, type, name_of(kernel_id))
        return await create(path, name, type, kernel_name, kernel_id)

    @instead_of(sessions, "update_session")
    async def update_session(update: Any, session_id: str, **changes: Any) -> None:
        """With another path, or the id of another kernel."""
        before = await sessions.get_session(session_id=session_id)
        path, name, kind = (changes.get(key, before[key]) for key in ("path", "name", "type"))
        kernel_id = changes.get("kernel_id", before["kernel"]["id"])
        if is_outside(path, kernel_id):
            kernel_id = before["kernel"]["id"]
            if is_outside(path, kernel_id):
                start = sessions.start_kernel_for_session
                kernel_id = await start(session_id, path, name, kind, None)
            changes["kernel_id"] = kernel_id
        await update(session_id, **changes)
        await record(path, kind, name_of(kernel_id))

    @instead_of(sessions, "row_to_model")
    async def describe(to_model: Any, row: Any, tolerate_culled: bool = False) -> Any:
        """From before the notebook was sandboxed, as by another server. It ends like a culled one.

        Its kernel is left running, so that no variable is lost.
        """
        try:
            has_ended = is_outside(row["path"], row["kernel_id"])
        except SandboxError as error:
            # One entry that can't be read must not hide the other notebooks' sessions.
            server.log.error("%s", error)
            has_ended = False
        if not has_ended:
            return await to_model(row, tolerate_culled=tolerate_culled)
        sessions.cursor.execute("DELETE FROM session WHERE session_id=?", (row["session_id"],))
        if not tolerate_culled:
            raise KeyError(f"{row['path']} is sandboxed, and this session's kernel is not.")
        return None
