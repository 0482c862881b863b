"""The sandboxes that a ``state_dir`` holds: listing and pruning them, and opening one to review."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence

from ..api.sandbox import Sandbox, parts_of
from ..client.masks import Masks
from ..config import environment, parsing
from ..config.policy import SandboxPolicy
from ..errors import PolicyError, SandboxError
from ..notices import ChangeOption, Fix, Notice, RunCommand, Wording
from ..packages import cache
from ..project.backup import NoCopy
from ..project.dropping import only_for_its_files
from ..runtime.front_end import FrontEnd
from ..runtime.naming import store_of_notebook
from ..storage import inventory, janitor
from ..storage.inventory import StoredSandbox
from ..storage.record import ProjectRecord
from ..storage.store import Store
from ..system.formats import DamagedFormat
from .cells.wording import FlagWording
from .commands import Context, Response, Risk, command

SECONDS_IN_A_DAY = 86_400


@command(refuses=Risk.WIDENS)
def ls(context: Context) -> Response[list[str]]:
    """The names are the paths of the person's other notebooks."""
    found = inventory.items(context.box.policy.state_dir)
    return Response([item.name for item in found], inventory.table(found))


def folder_of(box: Sandbox) -> str:
    """Return the folder that its changes belong to, or nothing."""
    return parts_of(box).project.root(box.policy)


def has_files(box: Sandbox) -> bool:
    return parts_of(box).runtime.store.identity() is not None


def unapplied_warning(box: Sandbox) -> str:
    """Say how to review the changes that a stopped sandbox never applied, if it has any."""
    found = inventory.items(box.policy.state_dir, measure=False)
    return "".join(item.warning() for item in found if item.name == box.name and item.unapplied)


class ReviewWording(FlagWording):
    """Only what ``nb-sandbox diff``, ``apply`` and ``discard`` take is offered."""

    def __init__(self, name: str, state_dir: str) -> None:
        self._name, self._state_dir = name, state_dir

    def how(self, fix: Fix) -> str:
        if isinstance(fix, RunCommand) and fix.name in ("diff", "apply", "discard"):
            return inventory.command(fix.name, self._name, self._state_dir)
        if fix == ChangeOption("discard", True):
            return inventory.command("prune --discard", self._name, self._state_dir)
        return "--overwrite" if fix == ChangeOption("overwrite", True) else ""

    def advice(self, template: str, fix: Fix) -> str:
        return template.format(how) if (how := self.how(fix)) else ""


def as_visitor(
    name: str,
    policy: SandboxPolicy,
    project: ProjectRecord | None,
    wording: Wording,
    warn: Callable[[Notice], object] = lambda notice: None,
) -> Sandbox:
    """Return a stored sandbox that will start as it last ran, with nothing of the host's."""
    policy = only_for_its_files(policy, project.settings if project else {}).replace(engine="auto")
    return Sandbox(name, policy, _front_end=FrontEnd(wording=wording, warn=warn, is_visitor=True))


def recorded_masks(box: Sandbox, text: str) -> Masks:
    """With no project, a sandbox may also lack the settings that say which values are private.

    Returns those that its record knows in this text. Raises if they can't be read.
    """
    if box.policy.project:
        return Masks()
    store = parts_of(box).runtime.store
    project = store.read(ProjectRecord) or ProjectRecord()
    # Version 1 of the record has where the values came from, in place of their digests.
    settings = project.settings
    if sources := {
        name: settings[name] for name in ("env_file", "forward_env") if settings.get(name)
    }:
        try:
            return Masks(environment.gather(box.policy.replace(**sources)).secrets)
        except PolicyError as error:
            raise PolicyError(f"Private values are not masked here. {error}") from None
    return Masks.found_in(text, store.folder.name, project.private)


def find(name: str, state_dir: str) -> StoredSandbox:
    return _find(name, inventory.items(state_dir, measure=False), state_dir)


def sweep(state_dir: str, attempts: int = 1) -> list[str]:
    """Clear up after killed programs. Returns lines on the work that their sandboxes held."""
    lines = _sweep_sandboxes(state_dir, attempts)
    cache.sweep(state_dir)
    return lines


def _sweep_sandboxes(state_dir: str, attempts: int = 1) -> list[str]:
    lines: list[str] = []
    for name in janitor.sweep(state_dir, attempts):
        _delete(Store.of(name, state_dir), lines, unattended=True)
    return lines


def prune(
    state_dir: str,
    names: Sequence[str],
    days: float,
    confirm: Callable[[str], bool] | None,
    discard: bool = False,
) -> Response[bool]:
    """Delete stopped sandboxes and cached packages, and say whether all that was meant is gone.

    With nobody to ``confirm``, a sandbox that has unapplied changes goes only if it is named.
    A copy of those is kept, unless ``discard`` is set.
    """
    swept = _sweep_sandboxes(state_dir)
    everything = inventory.items(state_dir)
    named = [_find(name, everything, state_dir) for name in names]
    for item in named:
        if item.in_use:
            raise SandboxError(f"The sandbox {item.name!r} is in use. Stop it first.")
    candidates = {item.store.folder: item for item in named or everything}.values()
    cutoff = time.time() - days * SECONDS_IN_A_DAY
    chosen = [item for item in candidates if not item.in_use and item.last_used <= cutoff]
    lines = list(swept)
    if not (confirm or named):
        advice = "It is kept. To delete it all the same, name it."
        lines += [f"{item.warning()}\n{advice}" for item in chosen if item.unapplied]
        chosen = [item for item in chosen if not item.unapplied]
    cached = [] if named else cache.unused_since(state_dir, cutoff)
    if not (chosen or cached):
        return Response(True, "\n".join([*lines, "There is nothing to prune."]))
    if chosen:
        lines.append(inventory.table(chosen))
    if cached:
        size = parsing.show_size(sum(entry.size for entry in cached))
        lines.append(
            f"Cached packages, which are installed again when needed: {len(cached)} ({size})."
        )
    if confirm:
        what = "the files and checkpoints of these" if chosen else "them"
        if not confirm("\n".join([*lines, f"Delete {what}?"])):
            return Response(False, "Nothing was deleted. To delete without asking, add --yes.")
        lines = []
    deleted = sum(_delete(item.store, lines, discard=discard) for item in chosen)
    cleared = sum(_delete_cached(entry, lines) for entry in cached)
    if chosen:
        lines.append(f"Deleted {deleted}.")
    if cached:
        lines.append(f"Deleted {cleared} of the cached packages.")
    return Response((deleted, cleared) == (len(chosen), len(cached)), "\n".join(lines))


def _find(name: str, everything: list[StoredSandbox], state_dir: str) -> StoredSandbox:
    """``name`` is a sandbox's, or any path to its notebook."""
    known = {item.name: item for item in everything if item.name}
    if name in known:
        return known[name]
    by_folder = {item.store.folder: item for item in everything}
    paths = (name, os.path.abspath(name), os.path.realpath(name))
    stores = (store_of_notebook(name, state_dir), *(Store.of(path, state_dir) for path in paths))
    for store in stores:
        if store and store.folder in by_folder:
            return by_folder[store.folder]
    raise SandboxError(f"There is no sandbox {name!r}.{parsing.suggest(name, known)}")


def _delete(
    store: Store, lines: list[str], discard: bool = False, unattended: bool = False
) -> bool:
    name, state_dir = store.name() or store.folder.name, str(store.folder.parent.parent)

    def warn(notice: Notice) -> None:
        if notice.code in ("changes_dropped", "storage_left"):
            lines.append(f"{name}: {notice}")

    try:
        if not discard and (project := _project_of(store)).may_have_work():
            if not store.name():
                raise NoCopy.because(project.root, "The sandbox's record is damaged.")
            policy, wording = SandboxPolicy(state_dir=state_dir), ReviewWording(name, state_dir)
            box = as_visitor(name, policy, project, wording, warn)
            parts_of(box).remove(unattended=unattended)
        else:
            store.acquire()
            if left := store.delete():
                warn(Notice("storage_left", left))
    except SandboxError as error:
        lines.append(f"Kept {name}: {error.worded(ReviewWording(name, state_dir))}")
    except OSError as error:
        lines.append(f"Kept {name}: {error}")
    else:
        return True
    finally:
        store.release()
    return False


def _project_of(store: Store) -> ProjectRecord:
    try:
        return store.read(ProjectRecord) or ProjectRecord()
    except DamagedFormat:
        return ProjectRecord(root="the project")


def _delete_cached(entry: cache.CacheEntry | cache.CachedFiles, problems: list[str]) -> bool:
    try:
        return entry.delete()
    except (SandboxError, OSError) as error:
        problems.append(f"Kept {entry.folder}: {error}")
        return False
