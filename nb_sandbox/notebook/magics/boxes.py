"""``Boxes``: the sandboxes that one notebook's magics have named."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...config.mounts import notebook_path
from ...notices import Notice
from .wording import MagicWording

if TYPE_CHECKING:
    from ...api.sandbox import Sandbox
    from ...control.commands import Context
    from ...control.layers import Layers
    from ...results import OnOutput


@dataclass(frozen=True)
class NamedSandbox:
    box: Sandbox
    settings: Layers
    wording: MagicWording
    namespace: str
    """That of its display ids."""


class Boxes:
    """For the shell's thread. A view's thread may call ``own`` and ``context_of`` too."""

    def __init__(self, shell: Any, has_extension: Callable[[], bool]) -> None:
        self._shell, self._has_extension = shell, has_extension
        self._making = threading.Lock()
        self._named: dict[str | None, NamedSandbox] = {}
        path = notebook_path()
        self._default = str(path) if path and str(path).isprintable() else None

    def find(self, name: str | None) -> Sandbox | None:
        named = self._named.get(self._default if name is None else name)
        return named.box if named else None

    def use(self, name: str | None) -> NamedSandbox:
        """Return the sandbox, without starting it. A stopped one takes up ``%config``'s changes."""
        named = self._made_once(self._default if name is None else name)
        named.settings.use()
        return named

    def elsewhere(self, name: str) -> Context | None:
        """For one that another program runs, or that is stored and this kernel has not used."""
        from ...config.policy import SandboxPolicy
        from ...control import attached

        box = self.find(name)
        if box and not attached.owner_of(box):
            return None
        policy = box.policy if box else SandboxPolicy()
        other = attached.if_stored(name, policy.state_dir, MagicWording(name))
        return attached.context_of(other) if other else None

    def own(self) -> Sandbox:
        """Return the notebook's own sandbox, with what the person chose for it."""
        named = self._made_once(self._default)
        named.settings.open()
        return named.box

    def context_of(self, box: Sandbox) -> Context:
        """A sandbox that Python code has made keeps the settings that the code gave it."""
        from ...control.commands import Context

        named = self._named.get(box.name)
        return Context(box, settings=named.settings if named and named.box is box else None)

    def explain_name_error(self, result: Any) -> None:
        """After a cell of the kernel's own, say so if a sandbox has the name that it lacked."""
        error = getattr(result, "error_in_exec", None)
        if type(error) is not NameError or not (name := error.name) or not self._named:
            return
        from ...control.cells.hints import has_variable
        from ...control.cells.renderer import ShellPage, show_notice

        for named in list(self._named.values()):
            if has_variable(named.box, name):
                text = (
                    f"{name} is in the sandbox, not the notebook. Add -o {name} to %%sandbox, "
                    f"or copy it out now with {named.wording.line('get', name)}"
                )
                show_notice(ShellPage(self._shell), Notice("variable_inside", text))
                return

    def _made_once(self, name: str | None) -> NamedSandbox:
        with self._making:
            if name not in self._named:
                self._named[name] = self._make(name)
            return self._named[name]

    def _make(self, name: str | None) -> NamedSandbox:
        from ...config.policy import SandboxPolicy
        from ...control.cells.renderer import Renderer, ShellPage, show_notice
        from ...control.layers import Layers
        from ...control.lifecycle import follow_notebook, new_sandbox
        from ..widgets.bridge import WidgetBridge

        follow_notebook()
        shell = self._shell
        wording = MagicWording(None if name == self._default else name)
        namespace = f"nb-sandbox-{id(wording):x}"

        @contextmanager
        def showing() -> Iterator[OnOutput]:
            renderer = Renderer(ShellPage(shell), namespace)
            try:
                yield renderer.take
            finally:
                renderer.finish()

        kernel = getattr(shell, "kernel", None)
        widgets = WidgetBridge(kernel, lambda: ShellPage(shell), namespace) if kernel else None
        box = new_sandbox(
            name,
            SandboxPolicy(),
            for_notebook=True,
            wording=wording,
            warn=lambda notice: show_notice(ShellPage(shell), notice),
            showing=showing,
            widgets=widgets,
            has_extension=self._has_extension,
        )
        if widgets:
            widgets.attach(box)
        return NamedSandbox(box, Layers(box), wording, namespace)
