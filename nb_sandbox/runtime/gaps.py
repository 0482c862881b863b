"""Names each protection that the policy asks for and a container lacks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from ..engines import Protection
from ..notices import Notice


def gaps(protections: Mapping[str, Protection], shielded: bool) -> list[Notice]:
    by_fix = defaultdict(list)
    for name, each in protections.items():
        if each.fix:
            by_fix[each.fix].append(f"{name.replace('_', ' ')} ({each.detail})")
    found = [f"{', '.join(names)}. {fix}" for fix, names in by_fix.items()]
    if not shielded:
        found.append(
            "the supervisor's shield. The image's Python has no ctypes, so code can "
            "interfere with the process that stops it. The host can still end the sandbox."
        )
    return [Notice("not_enforced", f"Not fully enforced here: {gap}") for gap in found]
