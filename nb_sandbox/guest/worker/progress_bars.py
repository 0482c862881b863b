"""Gives tqdm the kind of bar that can be shown: a widget in a live notebook, and else text."""

from __future__ import annotations

import importlib.util
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class ProgressBars:
    """An importer of tqdm's two modules that look for ipykernel, which a sandbox doesn't run."""

    def __init__(self, page_has_widgets: bool) -> None:
        self._page_has_widgets = page_has_widgets

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in ("tqdm.notebook", "tqdm.autonotebook"):
            return None
        widgets = self._page_has_widgets and importlib.util.find_spec("ipywidgets") is not None
        ours = "tqdm.autonotebook" if widgets else "tqdm.notebook"
        return ModuleSpec(name, self) if name == ours else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ == "tqdm.notebook":
            vars(module).update(_text_bars())
        else:
            from tqdm import notebook

            vars(module).update(tqdm=notebook.tqdm, trange=notebook.trange)


def _text_bars() -> dict[str, object]:
    from tqdm import tqdm, trange

    class tqdm_notebook(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, display: object = None, **options: Any) -> None:
            super().__init__(*args, **options)

    names: dict[str, object] = {"tqdm": tqdm_notebook, "tqdm_notebook": tqdm_notebook}
    return dict(names, trange=trange, tnrange=trange, WARN_NOIPYW="", IProgress=True)
