"""Gives a sandboxed notebook a sandboxed kernel, by each route on which it can get a kernel."""

from __future__ import annotations

import posixpath
from typing import Any

from jupyter_server.serverapp import ServerApp

from ..storage.known_notebooks import UnreadableEntry
from .hooks import instead_of
from .notebooks import Notebooks


def guard(server: ServerApp, notebooks: Notebooks) -> None:
    sessions, running, kernels = server.session_manager, server.kernel_manager, notebooks.kernels

    def name_of(kernel_id: str) -> str:
        return str(running.get_kernel(kernel_id).kernel_name) if kernel_id in running else ""

    def is_outside(path: str | None, kernel_id: str) -> bool:
        is_sandboxed = notebooks.kernel(path)
        return bool(is_sandboxed) and not kernels.is_sandboxed(name_of(kernel_id))

    async def record(path: str | None, kind: str | None, kernel: str | None) -> None:
        kernel = kernel or running.default_kernel_name
        if kind != "console" and kernels.is_sandboxed(kernel) and await notebooks.exists(path):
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
        if name and not (notebooks.kernel(path) or await notebooks.exists(path)):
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
        except UnreadableEntry as error:
            # One entry that can't be read must not hide the other notebooks' sessions.
            server.log.error("%s", error)
            has_ended = False
        if not has_ended:
            return await to_model(row, tolerate_culled=tolerate_culled)
        sessions.cursor.execute("DELETE FROM session WHERE session_id=?", (row["session_id"],))
        if not tolerate_culled:
            raise KeyError(f"{row['path']} is sandboxed, and this session's kernel is not.")
        return None
