"""How the command words a notice's fix: as a flag for a person, and as a request for a model."""

from __future__ import annotations

from ..control.cells.wording import FlagWording, ending_with
from ..errors import SandboxError
from ..notices import ChangeOption, Fix

_WHO_CAN = "Only the user can set that, where their MCP client starts nb-sandbox mcp."


class McpWording(FlagWording):
    """A model chooses the arguments of its own calls, but can't change the server's flags."""

    def how(self, fix: Fix) -> str:
        if fix == ChangeOption("install", True):
            return "--allow-install"
        return f"{fix.name}={fix.value}" if isinstance(fix, ChangeOption) else super().how(fix)

    def advice(self, template: str, fix: Fix) -> str:
        if isinstance(fix, ChangeOption):
            return ending_with(template, self.how(fix))
        sentence = super().advice(template, fix)
        return f"{sentence}\n{_WHO_CAN}" if sentence else ""


def error_text(error: BaseException) -> str:
    """Return an error's message for the command's user, with any fix in it as a flag."""
    return error.worded(FlagWording()) if isinstance(error, SandboxError) else str(error)
