"""What a model may ask to have installed, and what it is told when it lacks a package."""

from __future__ import annotations

import re

from ...api.status import allowed_hosts
from ...config.policy import SandboxPolicy
from ...notices import AllowHost, ChangeOption, Wording
from ...results import Result
from .signatures import InvalidCall

_VERSION = r"(?:[<>]=?|[=!~]=)\d+(?:\.\d+)*(?:\.\*|(?:\.?(?:a|b|rc|post|dev)\d+)*)"
_REQUIREMENT = re.compile(
    rf"([A-Za-z0-9][\w.-]*)((?:\[[\w,-]+\])?(?:{_VERSION}(?:,{_VERSION})*)?)", re.ASCII
)
_MAX_LENGTH = 200
_INDEXES = ("pypi", "conda-forge")


def requirement(text: str) -> str:
    """Return a name with its extras and versions, in a form that can mean nothing else.

    ``Sandbox.install`` takes its words for the user's own, which may name the host's files.
    """
    tight = re.sub(r" *([<>=!~,]+) *", r"\1", text[:_MAX_LENGTH].strip())
    found = _REQUIREMENT.fullmatch(tight)
    if not found or len(text) > _MAX_LENGTH:
        raise InvalidCall(
            f"Nothing was installed: {text!r:.80} is not a package's name. Give one name in each "
            "item, with versions if need be, as in numpy>=2,<3. No path, URL or option is taken."
        )
    # An index takes a dash for a dot. With the dot, data.zip would be a file of the host's.
    return found[1].replace(".", "-") + found[2]


def advice(result: Result, policy: SandboxPolicy, is_allowed: bool, user: Wording) -> list[str]:
    """Return a note if the code lacked a module, or was kept from a package index."""
    fixes = [each.fix for each in result.notice_data]
    was_blocked = any(isinstance(fix, AllowHost) and fix.entry in _INDEXES for fix in fixes)
    complaint = result.error.message if result.error else result.output[-2000:]
    lacks_module = not result.success and "No module named" in complaint
    if is_allowed:
        return ["To get a package, use install_packages."] * (was_blocked or lacks_module)
    # With a network, pip itself may work.
    is_offline = not (policy.engine_network or allowed_hosts(policy))
    how = user.how(ChangeOption("install", True))
    note = f"You can't install packages. Only the user can allow it, by giving your tools {how}."
    return [note] * (was_blocked or (lacks_module and is_offline))
