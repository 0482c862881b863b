"""The record of what was taken out of one output, and the notice that tells the user."""

from dataclasses import dataclass, field

from ..notices import ChangeSetting, Notice

_HOW = (
    "JupyterLab and Notebook have a button to show it. Its script could send out what the sandbox "
    "holds. To accept that in another editor, use {}."
)


class Refused(Exception):
    """One form of an output can't be shown at all. The message names it, as a noun phrase."""


@dataclass
class Omissions:
    kinds: list[str] = field(default_factory=list)
    frame_would_help: bool = False

    def add(self, kind: str) -> None:
        if kind not in self.kinds:
            self.kinds.append(kind)

    def notices(self) -> tuple[Notice, ...]:
        if not self.kinds:
            return ()
        text = f"Left out of this output: {'; '.join(self.kinds)}."
        fix = ChangeSetting("interactive_html", True) if self.frame_would_help else None
        return (Notice("output_removed", text, fix, _HOW),)
