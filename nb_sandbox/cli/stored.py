"""``nb-sandbox ls`` and ``prune``, and the sandbox that a name on the command line means."""

from __future__ import annotations

import argparse
import os
import sys
import time
from pathlib import Path

from ..config import parsing
from ..config.policy import SandboxPolicy
from ..errors import SandboxError
from ..storage import inventory, janitor
from ..storage.inventory import StoredSandbox
from ..storage.store import Store

SECONDS_IN_A_DAY = 86_400


def find(name: str, everything: list[StoredSandbox], state_dir: str) -> StoredSandbox:
    """``name`` is a sandbox's, or any path to its notebook."""
    from ..runtime.naming import store_of_notebook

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


def ls(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    print(inventory.table(inventory.items(policy.state_dir)))
    return 0


def prune(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    from ..packages.cache import unused_since

    janitor.sweep(policy.state_dir)
    everything = inventory.items(policy.state_dir)
    named = [find(name, everything, policy.state_dir) for name in args.names]
    for item in named:
        if item.in_use:
            raise SandboxError(f"The sandbox {item.name!r} is in use. Stop it first.")
    candidates = {item.store.folder: item for item in named or everything}.values()
    cutoff = time.time() - args.older_than * SECONDS_IN_A_DAY
    chosen = [item for item in candidates if not item.in_use and item.last_used <= cutoff]
    if args.yes and not named:
        for item in (item for item in chosen if item.unapplied):
            print(f"{item.warning()}\nIt is kept. To delete it all the same, name it.")
        chosen = [item for item in chosen if not item.unapplied]
    cached = {} if named else unused_since(policy.state_dir, cutoff)
    if not (chosen or cached):
        print("There is nothing to prune.")
        return 0
    if chosen:
        print(inventory.table(chosen))
    if cached:
        size = parsing.show_size(sum(cached.values()))
        print(f"Cached packages, which are fetched again when needed: {len(cached)} ({size}).")
    what = "the files and checkpoints of these" if chosen else "them"
    if not args.yes and not _confirm(f"Delete {what}? [y/N] "):
        print("Nothing was deleted. To delete without asking, add --yes.")
        return 1
    deleted = sum(map(_delete, chosen))
    if chosen:
        print(f"Deleted {deleted}.")
    cleared = sum(map(_delete_cached, cached))
    if cached:
        print(f"Deleted {cleared} of the cached packages.")
    return 0 if (deleted, cleared) == (len(chosen), len(cached)) else 1


def _delete_cached(path: Path) -> bool:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        print(f"Kept {path}: {error.strerror}", file=sys.stderr)
        return False
    return True


def _delete(item: StoredSandbox) -> bool:
    try:
        item.store.acquire()
        if left := item.store.delete():
            print(f"{item.name}: {left}", file=sys.stderr)
    except (SandboxError, OSError) as error:
        print(f"Kept {item.name}: {error}", file=sys.stderr)
        return False
    finally:
        item.store.release()
    return True


def _confirm(question: str) -> bool:
    try:
        return input(question).strip().lower() in ("y", "yes")
    except EOFError:
        print()
        return False
