"""``Page``: where a cell's output goes. It takes only what has been sanitised."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any, Protocol

Bundle = Mapping[str, Any]


class Page(Protocol):
    def write(self, stream: str, text: str) -> None:
        """Add to ``stdout`` or ``stderr``. It may wait for ``flush``, but not for long."""

    def flush(self) -> None: ...

    def display(self, data: Bundle, metadata: Bundle, name: str | None, update: bool) -> None: ...

    def value(self, data: Bundle, metadata: Bundle) -> None: ...

    def clear(self, wait: bool) -> None: ...


class ShellPage:
    """The output of the cell that an IPython shell is running. For one thread at a time."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._unflushed: Any = None

    def write(self, stream: str, text: str) -> None:
        file = getattr(sys, stream)
        if file is not self._unflushed:
            self.flush()
        file.write(text)
        self._unflushed = file

    def flush(self) -> None:
        file, self._unflushed = self._unflushed, None
        if file:
            file.flush()

    def display(self, data: Bundle, metadata: Bundle, name: str | None, update: bool) -> None:
        extras = {"transient": {"display_id": name}, "update": update} if name else {}
        self._shell.display_pub.publish(data=dict(data), metadata=dict(metadata), **extras)

    def value(self, data: Bundle, metadata: Bundle) -> None:
        hook = self._shell.displayhook
        if id(sys.displayhook) != id(hook):
            self.display(data, metadata, None, update=False)
            return
        # Not by calling the hook, which would put a stand-in for the value in `_` and `Out`.
        hook.start_displayhook()
        hook.write_output_prompt()
        hook.write_format_data(dict(data), dict(metadata))
        hook.finish_displayhook()

    def clear(self, wait: bool) -> None:
        self._shell.display_pub.clear_output(wait)
