"""An executor for smolagents: ``CodeAgent(..., executor=SandboxExecutor(box))``."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..api.sandbox import Sandbox
from ..results import Result
from ..system.excerpts import excerpt
from .extras import needing
from .tools.reply import for_model, reply_to
from .tools.wording import notices_for_model

with needing("smolagents", python=(3, 10)):
    from smolagents.agent_types import AgentText
    from smolagents.local_python_executor import CodeOutput, InterpreterError, PythonExecutor

__all__ = ["SandboxExecutor"]

_ANSWER = "_nb_sandbox_answer"
# SystemExit ends the cell without failing it, and passes the model's "except Exception".
_FINAL_ANSWER = f"""
def final_answer(*args, **kwargs):
    {_ANSWER}(*args, **kwargs)
    stop = SystemExit()
    stop.nb_sandbox_on_purpose = True
    raise stop
"""


class SandboxExecutor(PythonExecutor):  # type: ignore[misc]
    """The agent's tools and managed agents stay on the host, and the code calls back to them.

    ``max_chars`` bounds what one step shows the model. The sandbox stays yours to stop.
    """

    def __init__(self, box: Sandbox, *, max_chars: int = 20_000) -> None:
        if not isinstance(box, Sandbox):
            raise TypeError(f"SandboxExecutor takes a Sandbox, not a {type(box).__name__}.")
        self.state: dict[str, Any] = {"_print_outputs": ""}
        """Where ``CodeAgent`` looks for what a step printed before it failed."""
        self._box, self._max_chars = box, max_chars
        self._exposed: list[str] = []
        self._variables: dict[str, Any] = {}
        self._answers: list[object] = []

    def send_tools(self, tools: dict[str, Any]) -> None:
        self.cleanup()
        final = tools.get("final_answer", lambda answer: answer)

        def answer(*args: object, **kwargs: object) -> None:
            self._answers.append(final(*args, **kwargs))

        functions = {name: _function(tool) for name, tool in tools.items() if tool is not final}
        for name, function in {**functions, _ANSWER: answer}.items():
            self._box.expose(function, name)
            self._exposed.append(name)

    def send_variables(self, variables: dict[str, Any]) -> None:
        for name, value in variables.items():
            self._box.put(name, _plain(value))
            self._variables[name] = value

    def __call__(self, code_action: str) -> CodeOutput:
        self._answers.clear()
        self.state["_print_outputs"] = ""
        result = self._run(code_action)
        if result.state_lost:
            self.send_variables(dict(self._variables))
        result = replace(result, output=for_model(self._box, result.output))
        self.state["_print_outputs"] = logs = excerpt(result.output, self._max_chars)
        if self._answers:
            return CodeOutput(output=self._answers[0], logs=logs, is_final_answer=True)
        notices = notices_for_model(result, self._box.policy)
        if not result.success:
            reason = reply_to(None, replace(result, output=""), self._max_chars, notices)
            raise InterpreterError(reason.text)
        logs += "".join(f"[{text}]\n" for text in notices)
        value = result.value_repr and excerpt(result.value_repr, self._max_chars)
        return CodeOutput(output=value, logs=logs, is_final_answer=False)

    def cleanup(self) -> None:
        """Withdraw the agent's tools from the sandbox."""
        while self._exposed:
            self._box.internal.withdraw_tool(self._exposed.pop())

    def _run(self, code: str) -> Result:
        if "final_answer" in code:
            # Anew each time, as a crash may have lost it, and past the sandbox's history.
            defined = self._box.internal.run_quietly(_FINAL_ANSWER, self._box.policy.timeout)
            if defined.state_lost:
                self.send_variables(dict(self._variables))
        return self._box.run(code)


def _function(tool: Any) -> Callable[..., object]:
    def call(*args: object, **kwargs: object) -> object:
        return _plain(tool(*args, **kwargs))

    call.__doc__ = getattr(tool, "description", None)
    return call


def _plain(value: object) -> object:
    return value.to_string() if isinstance(value, AgentText) else value
