"""Which hosts and which folder a cell may ask for. Each raises ``PolicyError`` with the reason."""

from __future__ import annotations

import os
import stat
from pathlib import Path

from ...config import hosts, served
from ...config.mounts import notebook_folder
from ...errors import PolicyError
from ...project.changes import visible
from ...protocol import disk


def public_host(entry: str) -> hosts.Rule:
    """Read one exact public host. Its name is not looked up, since that could carry data out."""
    refusal = f"A cell can ask only for one exact public host, and {entry[:80]!a} is"
    if entry.lower() in hosts.PRESETS:
        raise PolicyError(f"{refusal} a preset.")
    try:
        (rule,) = hosts.parse_entry(entry)
    except ValueError:
        raise PolicyError(f"{refusal} none. Write host or host:port.") from None
    if rule.wildcard:
        raise PolicyError(f"{refusal} a wildcard.")
    if not hosts.looks_public(rule.host):
        raise PolicyError(f"{refusal} not public.")
    return rule


_HOMES = {"/home", "/Users"}


def _from_top(path: Path) -> str:
    return path.as_posix()[len(path.drive) :]


def _is_link(path: Path) -> bool:
    return os.path.lexists(path) and stat.S_ISLNK(disk.lstat(path).st_mode)


def own_folder() -> Path:
    """Return the real path of the notebook's folder."""
    written = notebook_folder()
    real, home = written.resolve(), Path(os.path.realpath(os.path.expanduser("~")))
    if home.is_relative_to(real) or _HOMES & {_from_top(real), _from_top(real.parent)}:
        raise PolicyError(
            f"The sandbox can't have {visible(str(real))}, which holds a whole home folder. Put "
            "the notebook and its data in a folder of their own."
        )
    for part in (written, *written.parents):
        # Those in the home itself, or above it, are the user's and the system's.
        if _is_link(part) and not home.is_relative_to(part.parent.resolve()):
            raise PolicyError(
                f"{visible(str(part))} is a link, and may have come with the notebook. If it is "
                f"yours, open the notebook in {visible(str(real))}."
            )
    served.check_folder(str(written))
    return real
