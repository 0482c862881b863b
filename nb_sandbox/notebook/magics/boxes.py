"""``Boxes``: the sandboxes that one notebook's magics have named."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ...config.mounts import notebook_path
from ...config.policy import SandboxPolicy
from ...control.cells.page import ShellPage

if TYPE_CHECKING:
    from ...api.sandbox import Sandbox
    from ...notices import Notice
    from ...results import OnOutput


class Boxes:
    """Owns each sandbox, and the flags that ``start`` and ``set`` gave.

    For the shell's thread. Between cells, a view's thread may call ``own`` and ``amend`` too.
    """

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._making = threading.Lock()
        self._boxes: dict[str | None, Sandbox] = {}
        self._flags: dict[str | None, dict[str, object]] = {}
        self._amended: dict[str | None, dict[str, object]] = {}
        path = notebook_path()
        self.default = str(path) if path and str(path).isprintable() else None

    def find(self, name: str | None) -> Sandbox | None:
        return self._boxes.get(self.default if name is None else name)

    def get(self, name: str | None) -> Sandbox:
        """Return the sandbox, without starting it. A stopped one takes up ``%config``'s changes."""
        box = self.find(name)
        if box is None:
            return self._made_once(self.default if name is None else name)
        if box.internal.state == "stopped":
            box.configure(self.policy(name))
        return box

    def own(self) -> Sandbox:
        """Never changes a setting, since the shell's thread may be doing so."""
        return self.find(None) or self._made_once(self.default)

    def has(self, box: Sandbox) -> bool:
        return self._boxes.get(box.name) is box

    def policy(self, name: str | None, flags: dict[str, object] | None = None) -> SandboxPolicy:
        """Apply ``flags``, or those that are remembered, to the present config."""
        name = self.default if name is None else name
        return SandboxPolicy(**(self._flags.get(name, {}) if flags is None else flags))

    def remember(self, box: Sandbox, flags: dict[str, object]) -> None:
        self._flags[box.name], self._amended[box.name] = flags, {}

    def amend(self, box: Sandbox, flags: dict[str, object]) -> None:
        """Remember these flags on top of those of the last ``start``."""
        self._flags[box.name] = self._flags.get(box.name, {}) | flags
        self._amended[box.name] = self._amended.get(box.name, {}) | flags

    def amended(self, box: Sandbox) -> list[str]:
        """Name the settings that were changed since the last ``start``."""
        return list(self._amended.get(box.name, {}))

    def _made_once(self, name: str | None) -> Sandbox:
        with self._making:
            if name not in self._boxes:
                self._boxes[name] = self._make(name)
            return self._boxes[name]

    def _make(self, name: str | None) -> Sandbox:
        from ...api.sandbox import Sandbox
        from ...control.cells.renderer import Renderer, show_notice
        from ...runtime.front_end import FrontEnd
        from ...runtime.progress import ProgressLine
        from ..widgets import WidgetBridge
        from .cell import namespace_of
        from .wording import MagicWording

        def warn(notice: Notice) -> None:
            # %sandbox apply says this itself, with the line to paste.
            if notice.code != "must_be_named":
                show_notice(ShellPage(self._shell), notice)

        @contextmanager
        def showing() -> Iterator[OnOutput]:
            renderer = Renderer(ShellPage(self._shell), f"nb-sandbox-{id(front_end):x}")
            try:
                yield renderer.take
            finally:
                renderer.finish()

        kernel = getattr(self._shell, "kernel", None)
        widgets = WidgetBridge(kernel, lambda: ShellPage(self._shell)) if kernel else None
        front_end = FrontEnd.for_notebook(
            wording=MagicWording(None if name == self.default else name),
            progress=ProgressLine("stdout"),
            warn=warn,
            showing=showing,
            widgets=widgets,
        )
        box = Sandbox(name, self.policy(name), _front_end=front_end)
        if widgets:
            widgets.attach(box, namespace_of(box))
        return box
