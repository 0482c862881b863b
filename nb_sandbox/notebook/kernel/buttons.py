"""The buttons under a cell of the sandboxed kernel. Each grant asks what the prompt would ask."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from ...api.sandbox import Sandbox
from ...config.policy import SandboxPolicy
from ...notices import AllowHost, ChangeOption, ChangeSetting, Fix, InstallPackage, Notice
from ..panel import offers
from ..panel.offers import Confirm, Offer, Taken
from .access import Access
from .person import Question


class _PersonAtButton:
    """A no is simply no second click, so there is no refusal to remember."""

    has_refused = False

    def __init__(self, confirm: Confirm) -> None:
        self._confirm = confirm
        self.told: list[str] = []

    def tell(self, code: str, text: str) -> None:
        self.told.append(text)

    def agrees(self, question: Question) -> bool:
        self._confirm("\n".join(question.lines), "Allow")
        return True


class Buttons:
    """Owns ``policy``, the kernel's own, whose limits a person may raise until it restarts."""

    def __init__(self, box: Sandbox, policy: SandboxPolicy) -> None:
        self._box, self.policy = box, policy

    def for_notices(self, notices: Sequence[Notice]) -> list[Offer]:
        if self.policy.ask is not True:
            return []
        access = Access(self._box, self.policy, _PersonAtButton(lambda text, verb: None))
        found = [self._host(entry) for entry in access.blocked(notices)]
        if access.lacked_folder(notices):
            found.insert(0, self._folder())
        for fix in dict.fromkeys(notice.fix for notice in notices):
            match fix:
                case ChangeSetting("memory" | "disk" | "pids" as name, value):
                    found.append(self._offer(fix, partial(self._raise_limit, name, value)))
                case ChangeOption("timeout", seconds):
                    found.append(self._offer(fix, partial(self._raise_limit, "timeout", seconds)))
                case InstallPackage(name):
                    found.append(self._offer(fix, partial(self._install, name)))
        return found[: offers.MAX_OFFERS]

    def for_folder(self, box: Sandbox) -> Offer | None:
        is_askable = box is self._box and self.policy.ask is True
        return self._folder() if is_askable else None

    def _offer(self, fix: Fix, take: Callable[[Confirm], Taken]) -> Offer:
        return Offer(offers.label_of(fix), take, offers.until_changed(self._box, fix))

    def _folder(self) -> Offer:
        return self._grant(ChangeSetting("project", True), Access.ask_for_folder)

    def _host(self, entry: str) -> Offer:
        return self._grant(AllowHost(entry), lambda access: access.ask_for_host(entry))

    def _grant(self, fix: Fix, ask: Callable[[Access], object]) -> Offer:
        def take(confirm: Confirm) -> Taken:
            def confirm_and_start(text: str, verb: str) -> None:
                confirm(text, verb)
                # Grants are kept with the sandbox, which has no folder until its first start.
                access.start()

            person = _PersonAtButton(confirm_and_start)
            access = Access(self._box, self.policy, person)
            ask(access)
            return Taken(" ".join(person.told))

        return self._offer(fix, take)

    def _raise_limit(self, name: str, value: object, confirm: Confirm) -> Taken:
        policy, person = self.policy.replace(**{name: value}), _PersonAtButton(confirm)
        Access(self._box, policy, person).restore()
        self.policy = policy
        return Taken(" ".join(person.told))

    def _install(self, name: str, confirm: Confirm) -> Taken:
        confirm(
            f"Install this from the package index, in the sandbox?\n    {name}\nThe cell chose the "
            "name. The index is reachable from the sandbox while it is installed.",
            "Install",
        )
        return offers.install(self._box, name)
