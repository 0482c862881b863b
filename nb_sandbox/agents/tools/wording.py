"""Words a notice's fix for a model, which can choose a call's arguments but change no setting."""

from __future__ import annotations

from ...config.policy import SandboxPolicy
from ...errors import SandboxError
from ...notices import AllowHost, ChangeOption, ChangeSetting, Fix, ReadJob, Wording
from ...results import Result
from . import masks


class ModelWording(Wording):
    """``longest_timeout`` is what the model may ask for, if that is more than the call had."""

    def __init__(self, longest_timeout: float | None = None, reads_jobs: bool = False) -> None:
        self._longest_timeout, self._reads_jobs = longest_timeout, reads_jobs

    def advice(self, template: str, fix: Fix) -> str:
        match fix:
            case ChangeOption("timeout", seconds) if self._longest_timeout:
                return template.format(f"timeout={min(seconds, self._longest_timeout):g}")
            case ChangeOption("timeout"):
                return "Only the user can allow longer."
            case ReadJob() if self._reads_jobs:
                return template.format("read_job")
            case ChangeSetting() | AllowHost():
                return template.format(f"the user's help (only they can set {self.how(fix)})")
        return ""


def allowed_time(policy: SandboxPolicy, asked: float | None) -> float:
    """Return a call's timeout. A model may ask for less than the policy gives, never for more."""
    if not asked or asked < 0:
        return policy.timeout
    return min(asked, policy.timeout) if policy.timeout else asked


def notices_for_model(
    result: Result, policy: SandboxPolicy, timeout: float | None = None, *, reads_jobs: bool = False
) -> list[str]:
    """``timeout`` is the time that the call had, where the model is able to choose it."""
    could_ask_for_more = timeout is not None and timeout != policy.timeout
    wording = ModelWording(
        (policy.timeout or float("inf")) if could_ask_for_more else None, reads_jobs
    )
    notices = [each for each in result.notice_data if each.code != "masked"]
    worded = [str(each.worded(wording)) for each in notices]
    # The sandbox explains each mask once, perhaps to another reader. A model is told every time.
    shown = (result.output, result.value_repr, result.error, result.displays)
    return worded + masks.notes(policy, *map(str, shown))


def error_for_model(error: Exception) -> str:
    return error.worded(ModelWording()) if isinstance(error, SandboxError) else str(error)
