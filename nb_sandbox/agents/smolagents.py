"""An executor for smolagents: ``CodeAgent(..., executor=SandboxExecutor(box))``."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..api.sandbox import Sandbox
from ..displays.words import words
from ..results import Result
from ..system.excerpts import excerpt
from . import check_sandbox, needing
from .tools.reply import displays_and_value, for_model, reply_to
from .tools.wording import notices_for_model

with needing("smolagents", python=(3, 10)):
    from smolagents.agent_types import AgentText
    from smolagents.local_python_executor import CodeOutput, InterpreterError, PythonExecutor

__all__ = ["SandboxExecutor"]

_CALL = "_nb_sandbox_call"
# The tools are defined in the sandbox, since an exposed function can't be taken back.
# SystemExit ends the cell without failing it, and passes the model's "except Exception".
_DEFINITIONS = f"""\
def _nb_sandbox_tool(name, description):
    def tool(*args, **kwargs):
        result = {_CALL}(name, args, kwargs)
        if name != "final_answer":
            return result
        stop = SystemExit()
        stop.nb_sandbox_on_purpose = True
        raise stop

    tool.__name__ = tool.__qualname__ = name
    tool.__doc__ = description
    globals()[name] = tool
"""


class SandboxExecutor(PythonExecutor):  # type: ignore[misc]
    """The agent's tools and managed agents stay on the host, and the code calls back to them.

    ``max_chars`` bounds what one step shows the model. The sandbox stays yours to stop.
    """

    def __init__(self, box: Sandbox, *, max_chars: int = 20_000) -> None:
        check_sandbox(self, box)
        self.state: dict[str, Any] = {"_print_outputs": ""}
        """Where ``CodeAgent`` looks for what a step printed before it failed."""
        self._box, self._max_chars = box, max_chars
        self._tools: dict[str, Callable[..., object]] = {}
        self._variables: dict[str, Any] = {}
        self._answers: list[object] = []

    def send_tools(self, tools: dict[str, Any]) -> None:
        self._tools = {"final_answer": lambda answer: answer, **tools}
        self._box.expose(self._call, _CALL)

    def send_variables(self, variables: dict[str, Any]) -> None:
        for name, value in variables.items():
            self._box.put(name, _plain(value))
            self._variables[name] = value

    def __call__(self, code_action: str) -> CodeOutput:
        self._answers.clear()
        self.state["_print_outputs"] = ""
        result = self._run(code_action)
        bundles, value = displays_and_value(result)
        shown = "".join(f"{words(each)}\n" for each in bundles)
        result = replace(result, output=for_model(self._box, result.output + shown))
        self.state["_print_outputs"] = logs = excerpt(result.output, self._max_chars)
        if self._answers:
            return CodeOutput(output=self._answers[0], logs=logs, is_final_answer=True)
        notices = notices_for_model(result, self._box.policy)
        if not result.success:
            failure = replace(result, output="", displays=[])
            raise InterpreterError(reply_to(self._box, failure, self._max_chars, notices).text)
        logs += "".join(f"[{text}]\n" for text in notices)
        value = excerpt(for_model(self._box, value), self._max_chars)
        return CodeOutput(output=value or None, logs=logs, is_final_answer=False)

    def cleanup(self) -> None:
        """Withdraw the agent's tools from the sandbox."""
        self._tools = {}

    def _call(self, name: object, args: Any, kwargs: Any) -> object:
        if not (isinstance(name, str) and name in self._tools):
            raise NameError(f"There is no tool named {name!s:.80}.")
        result = self._tools[name](*args, **kwargs)
        if name != "final_answer":
            return _plain(result)
        self._answers.append(result)
        return None

    def _run(self, code: str) -> Result:
        # Anew each time, as a crash may have lost them, or the model given a variable such a name.
        lines = [
            f"_nb_sandbox_tool({name!r}, {getattr(tool, 'description', None)!r})"
            for name, tool in self._tools.items()
        ]
        before = self._run_cell("\n".join([_DEFINITIONS, *lines])).notice_data
        result = self._run_cell(code)
        return replace(result, notice_data=(*before, *result.notice_data))

    def _run_cell(self, code: str) -> Result:
        result = self._box.run(code)
        if result.state_lost:
            self.send_variables(dict(self._variables))
        return result


def _plain(value: object) -> object:
    return value.to_string() if isinstance(value, AgentText) else value
