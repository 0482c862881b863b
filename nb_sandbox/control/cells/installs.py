"""``CellInstalls``: answers a cell's ``pip install``, ``uv pip install`` or ``conda install``.

The request comes from the sandbox, so only the cell as it was submitted says what the person wrote.
"""

from __future__ import annotations

import contextlib
import re
import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from ...api.sandbox import Sandbox, parts_of
from ...client.call import Call
from ...client.client import Client
from ...config import hosts
from ...errors import PolicyError, SandboxError
from ...protocol.messages import InstallAnswered, InstallAsked
from ...protocol.text import one_line
from ..commands import Question, Risk
from ..grants import is_allowed, is_public_host

if TYPE_CHECKING:
    from ...packages.wanted import Wanted

MAX_NAMED = 200

_INSTALL = re.compile(r"\b(pip3?|conda|mamba|micromamba)\b[^\n#]*?\binstall\b([^\n#;&|]*)")
_PLAIN = re.compile(r"[A-Za-z0-9][\w.-]*(\[[\w,. -]*\])?( *[=<>!~]+ *[\w.*+]+,?)*", re.ASCII)
_agreed: WeakKeyDictionary[Sandbox, set[str]] = WeakKeyDictionary()
"""The plain names that the person has said yes to."""


class CellInstalls:
    """For one cell. With ``trusts``, the plain names on its install lines need no question."""

    def __init__(
        self, box: Sandbox, code: str, ask: Callable[[Question], bool], *, trusts: bool
    ) -> None:
        self._box, self._code, self._ask, self._trusts = box, code, ask, trusts

    def __call__(self, call: Call, request: InstallAsked) -> InstallAnswered:
        client, policy = parts_of(self._box).runtime.running(), self._box.policy
        has_network = policy.engine_network or is_allowed(self._box, hosts.PRESETS["pypi"][0], 443)
        if not client or (has_network and request.tool.startswith("pip")):
            return InstallAnswered()
        try:
            status, text = self._install(client, call, request)
        except (SandboxError, OSError) as error:
            status, text = 1, f"Nothing was installed. {error}\n"
        return InstallAnswered(status=status, text=text[-20_000:])

    def _install(self, client: Client, call: Call, request: InstallAsked) -> tuple[int, str]:
        from ...packages.builder import TIMEOUT, lacking_hosts
        from ...packages.guest import describe
        from ...packages.plan import is_satisfied

        packages, is_conda = parts_of(self._box).packages, _is_conda(request.tool)
        wanted = packages.read(client, request.words, request.cwd or "/", is_conda)
        present = describe(client)
        if is_satisfied(wanted, present):
            return 0, f"Already installed: {_listed(wanted.shown)}\n" * (not wanted.is_quiet)
        entries = lacking_hosts(wanted, client.policy)
        if closed := [e for e in entries if not (e in hosts.PRESETS or is_public_host(e))]:
            raise PolicyError(f"{closed[0]} is not public, so a cell can't ask for it.")
        if not self._agrees(wanted, entries, is_conda):
            return 1, "Nothing was installed, since that takes your yes.\n"
        wanted.own_hosts += entries
        result = packages.add(client, wanted, TIMEOUT, during=call, present=present)
        for notice in result.notice_data:
            call.transcript.notice(notice)
        if result.success and (wanted.is_quiet or is_conda):
            return 0, f"Installed {_listed(wanted.shown)}\n" * (not wanted.is_quiet)
        return result.returncode, re.sub(r"^Using .*\n", "", result.output)

    def _agrees(self, wanted: Wanted, entries: list[str], is_conda: bool) -> bool:
        agreed, written = _agreed.setdefault(self._box, set()), self._written(is_conda)
        names = wanted.conda or wanted.lines
        elsewhere = any("index" in each or "links" in each for each in wanted.options)
        is_plain = not (wanted.other_hosts or elsewhere) and all(map(_PLAIN.fullmatch, names))
        known = agreed | set(written * self._trusts)
        if is_plain and {f"{is_conda:d}{name}" for name in names} <= known:
            return True
        # The cell's other lines join this question.
        others = [each[1:] for each in written if is_plain and each not in known]
        shown = list(dict.fromkeys([*wanted.shown, *others]))
        if len(shown) > MAX_NAMED:
            raise PolicyError(f"A cell can ask for {MAX_NAMED} packages at once. Use requirements.")
        source = "conda-forge" if is_conda else "your package index"
        lines = [
            f"Install this in the sandbox, from {source}?",
            f"    {_listed(shown, MAX_NAMED)}",
            *([f"    Also from: {', '.join(entries)}"] if entries else []),
            "It is built in a sandbox of its own, and this one gets no network by it. Whoever "
            "serves a package learns what was asked for.",
        ]
        what = f"install {_listed(shown)}"
        if not self._ask(Question(Risk.WIDENS, "\n".join(lines), "Install", what, what)):
            return False
        agreed.update(f"{is_conda:d}{name}" for name in (*names, *others) if is_plain)
        return True

    def _written(self, is_conda: bool) -> list[str]:
        """The plain names on the cell's own install lines, each after a digit for its tool."""
        from ...packages.wanted import Origin, Wanted

        found = Wanted()
        for tool, rest in _INSTALL.findall(self._code[:100_000].replace("\\\n", " "))[:50]:
            with contextlib.suppress(ValueError):
                words = shlex.split(rest)
                for before, word in zip(["", *words], words, strict=False):
                    is_value = before in ("-r", "-c", "-e", "-n", "--channel", "--prefix")
                    if _is_conda(tool) == is_conda and _PLAIN.fullmatch(word) and not is_value:
                        found.add_words([word], Origin("/"), conda=is_conda)
        return [f"{is_conda:d}{name}" for name in found.conda or found.lines]


def _is_conda(tool: str) -> bool:
    return not tool.startswith(("pip", "uv"))


def _listed(names: list[str], limit: int = 8) -> str:
    more = f" and {len(names) - limit} more" * (len(names) > limit)
    return one_line(", ".join(names[:limit]), 20_000) + more
