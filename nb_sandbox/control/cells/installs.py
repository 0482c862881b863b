"""``CellInstalls``: answers a cell's ``pip install``, ``uv pip install`` or ``conda install``.

The request comes from the sandbox, so only the cell as it was submitted says what the person wrote.
"""

from __future__ import annotations

import contextlib
import itertools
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

MAX_QUESTION = 5000
"""Characters of what it names. None is left out."""

INSTALL_LINE = re.compile(
    r"\b(pip3?|conda|mamba|micromamba)\b[^\n#]{0,200}?\binstall\b([^\n#;&|]*)"
)
PLAIN_NAME = re.compile(r"[A-Za-z0-9][\w.-]*(\[[\w,. -]*\])?( *[=<>!~]+ *[\w.*+]+,?)*", re.ASCII)
_agreed: WeakKeyDictionary[Sandbox, set[tuple[bool, str]]] = WeakKeyDictionary()
"""The plain names that the person has said yes to, each after whether it is conda's."""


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
        if not self._agrees(call, wanted, entries, is_conda):
            return 1, "Nothing was installed, since that takes your yes.\n"
        wanted.own_hosts += entries
        result = packages.add(client, wanted, TIMEOUT, during=call, present=present)
        for notice in result.notice_data:
            call.transcript.notice(notice)
        if result.success and (is_conda or not result.output):
            return 0, f"Installed {_listed(wanted.shown)}\n" * (not wanted.is_quiet)
        return result.returncode, re.sub(r"^Using .*\n", "", result.output)

    def _agrees(self, call: Call, wanted: Wanted, entries: list[str], is_conda: bool) -> bool:
        from ...packages.wanted import without_logins

        agreed, written = _agreed.setdefault(self._box, set()), self._written(is_conda)
        known = {name for of_conda, name in agreed if of_conda == is_conda}
        known.update(written * self._trusts)
        names = [*wanted.conda, *wanted.lines]
        # A switch, a version or a choice of wheels can't name another package or another source.
        details = [each for each in wanted.options if "=" in each and "-binary=" not in each]
        details += [f"--channel={each}" for each in wanted.channels]
        details += [f"--constraint={e}" for e in wanted.constraints if re.search("[@/]", e)]
        is_plain = not details and all(map(PLAIN_NAME.fullmatch, names))
        if is_plain and known.issuperset(names):
            return True
        # The cell's other lines join this question.
        others = [each for each in written if is_plain and each not in known]
        shown = list(dict.fromkeys([*wanted.shown, *others]))
        parts = {"": shown, "With: ": details, "Also from: ": entries}
        listed = [f"{label}{', '.join(part)}" for label, part in parts.items() if part]
        if sum(map(len, listed)) > MAX_QUESTION:
            raise PolicyError("That is more than a question can name. Use requirements.")
        source = "conda-forge" if is_conda else "your package index"
        lines = [
            f"Install this in the sandbox{f', from {source}' * is_plain}?",
            *(f"    {one_line(without_logins(call.masks.mask(e)), MAX_QUESTION)}" for e in listed),
            "It is built in a sandbox of its own, and this one gets no network by it. Whoever "
            "serves a package learns what was asked for.",
        ]
        what = f"install {call.masks.mask(_listed(shown))}"
        if not self._ask(Question(Risk.WIDENS, "\n".join(lines), "Install", what, what)):
            return False
        agreed.update((is_conda, name) for name in (*names, *others) if is_plain)
        return True

    def _written(self, is_conda: bool) -> list[str]:
        """The plain names on the cell's own install lines."""
        from ...packages.wanted import Origin, Wanted, parsed

        found = Wanted()
        for tool, rest in INSTALL_LINE.findall(self._code[:100_000].replace("\\\n", " "))[:50]:
            with contextlib.suppress(ValueError):
                words = shlex.split(rest[:MAX_QUESTION])
                words = list(itertools.takewhile(lambda e: not re.match(r"\d?>", e), words))
                if _is_conda(tool) == is_conda:
                    plain = filter(PLAIN_NAME.fullmatch, parsed(words, is_conda)["words"])
                    found.add_words(list(plain), Origin("/"), conda=is_conda)
        return list(filter(PLAIN_NAME.fullmatch, found.conda or found.lines))


def _is_conda(tool: str) -> bool:
    return not tool.startswith(("pip", "uv"))


def _listed(names: list[str]) -> str:
    return one_line(", ".join(names[:8])) + f" and {len(names) - 8} more" * (len(names) > 8)
