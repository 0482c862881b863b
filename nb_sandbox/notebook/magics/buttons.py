"""The buttons under a ``%%sandbox`` cell. Each does what the line in its notice would."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from ...api.sandbox import Sandbox
from ...notices import AllowHost, ChangeOption, ChangeSetting, Fix, InstallPackage, Notice
from ..panel import offers
from ..panel.offers import Confirm, Offer, Taken
from . import grants
from .boxes import Boxes
from .routing import Router


class Buttons:
    """``line`` is what follows ``%%sandbox`` in the cell."""

    def __init__(self, boxes: Boxes, router: Router, box: Sandbox, line: str = "") -> None:
        self._boxes, self._router, self._box = boxes, router, box
        self._longer = router.longer(line)

    def for_notices(self, notices: Iterable[Notice]) -> list[Offer]:
        fixes = {offers.label_of(each.fix): each.fix for each in notices if each.fix}
        return [self.offer(fix) for label, fix in fixes.items() if label][: offers.MAX_OFFERS]

    def offer(self, fix: Fix) -> Offer:
        stands = offers.until_changed(self._box, fix)
        return Offer(offers.label_of(fix), partial(self._take, fix), stands)

    def _take(self, fix: Fix, confirm: Confirm) -> Taken:
        match fix:
            case AllowHost(entry):
                return self._change(grants.allowing(self._box.policy, [entry]))
            case ChangeSetting(name, value):
                return self._change({name: value})
            case InstallPackage(name):
                return offers.install(self._box, name)
            case ChangeOption("timeout", seconds) if not self._longer:
                return self._change({"timeout": seconds})
            case ChangeOption("timeout", seconds) if self._longer:
                if (line := self._longer(seconds)).startswith("%%"):
                    return Taken(header=line)
                self._router.set_timeout(seconds)
        return Taken()

    def _change(self, settings: dict[str, object]) -> Taken:
        lost = self._box.internal.reconfigure(self._box.policy.replace(**settings)).lost
        self._boxes.amend(self._box, settings)
        names = ", ".join(list(lost)[:10]) + (" and more" if len(lost) > 10 else "")
        return Taken(f"That took a restart, which lost {names}." if lost else "")
