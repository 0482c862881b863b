"""What a model is told beside a call's output: how to get past a limit, and what a mask means.

A model can choose a call's arguments, but change no setting.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...config.environment import should_mask
from ...config.policy import SandboxPolicy
from ...errors import SandboxError
from ...notices import AllowHost, ChangeOption, ChangeSetting, Fix, ReadJob, Wording
from ...protocol.text import MASK
from ...results import Result
from ...system.excerpts import excerpt

_NOT_FOR_MODELS = ("masked", "no_standby")
"""A model has no undo and no checkpoint to make, and after a crash it is told what was lost."""


class ModelWording(Wording):
    """``longest_timeout`` is what the model may ask for, if that is more than the call had.

    ``user`` is the wording of the person who can change a setting.
    """

    def __init__(
        self,
        longest_timeout: float | None = None,
        reads_jobs: bool = False,
        user: Wording | None = None,
    ) -> None:
        self._longest_timeout, self._reads_jobs = longest_timeout, reads_jobs
        self._user = user or Wording()

    def advice(self, template: str, fix: Fix) -> str:
        match fix:
            case ChangeOption("timeout", seconds) if self._longest_timeout:
                return template.format(f"timeout={min(seconds, self._longest_timeout):g}")
            case ChangeOption("timeout"):
                return "Only the user can allow longer."
            case ReadJob() if self._reads_jobs:
                return template.format("read_job")
            case ChangeSetting() | AllowHost():
                return template.format(f"the user's help (only they can set {self._user.how(fix)})")
        return ""


def allowed_time(policy: SandboxPolicy, asked: float | None) -> float:
    """Return a call's timeout. A model may ask for less than the policy gives, never for more."""
    if not asked or asked < 0:
        return policy.timeout
    return min(asked, policy.timeout) if policy.timeout else asked


def notices_for_model(
    result: Result,
    policy: SandboxPolicy,
    timeout: float | None = None,
    *,
    reads_jobs: bool = False,
    user: Wording | None = None,
) -> list[str]:
    """``timeout`` is the time that the call had, where the model is able to choose it."""
    could_ask_for_more = timeout is not None and timeout != policy.timeout
    wording = ModelWording(
        (policy.timeout or float("inf")) if could_ask_for_more else None, reads_jobs, user
    )
    notices = [each for each in result.notice_data if each.code not in _NOT_FOR_MODELS]
    # No setting would let a model see what was left out of an output.
    worded = [e.text if e.code == "output_removed" else str(e.worded(wording)) for e in notices]
    # The sandbox explains each mask once, perhaps to another reader. A model is told every time.
    shown = (result.output, result.value_repr, result.error, result.displays)
    return worded + mask_notes(policy, *map(str, shown))


def command_notes(result: Result, policy: SandboxPolicy, timeout: float | None = None) -> str:
    """Return what follows the output of a framework's command, which has no field for a notice.

    A success gets only the note on masks, since frameworks parse its output.
    """
    if result.success:
        notes = mask_notes(policy, result.output)
    else:
        notes = notices_for_model(result, policy, timeout)
    return footer(notes)


def footer(notes: Sequence[str]) -> str:
    return "".join(f"\n[{text}]" for text in notes)


def with_notes(text: str, notes: Sequence[str], limit: int) -> str:
    """The text is cut to leave room for them."""
    after = footer(notes)
    return excerpt(text, limit - len(after)) + after


def error_for_model(error: Exception, user: Wording | None = None) -> str:
    return error.worded(ModelWording(user=user)) if isinstance(error, SandboxError) else str(error)


def mask_note(names: Sequence[str]) -> str:
    """Return the note for a text in which the values of these variables were masked."""
    return (
        f"{MASK} stands for the private value of {listed_names(names)}. The file has the real "
        f"value, so don't write {MASK} in its place."
    )


def mask_notes(policy: SandboxPolicy, *texts: str) -> list[str]:
    """Return a note if any of the texts, which came masked already, may hold a mask."""
    has_secrets = (
        policy.forward_env
        or policy.env_file
        or any(should_mask(name, value, private=False) for name, value in policy.env.items())
    )
    if not (has_secrets and any(MASK in text for text in texts)):
        return []
    return [
        f"{MASK} may stand for a private value. Code and files have the real value, so don't "
        f"write {MASK} in its place."
    ]


def listed_names(names: Sequence[str]) -> str:
    listed = ", ".join(name[:40] for name in names[:3])
    return f"{listed} and others" if len(names) > 3 else listed
