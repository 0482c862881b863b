"""``Sessions``: the snapshots of env and cwd that outlast a container."""

from __future__ import annotations

import logging
import re

from ..client.client import Client
from ..notices import Notice
from ..storage.store import Store

_log = logging.getLogger("nb_sandbox")

_BLANK = re.compile(
    rb'\{"format": \d+, "changes": \{("\w+": \{\}(, )?){0,9}\}(, "masked": \[\])?\}'
)
"""The snapshot of a session in which nothing was changed. The host reads no other."""


class Sessions:
    """For as long as a store's lock is held. With no ``store``, nothing is written."""

    def __init__(self, store: Store | None = None) -> None:
        self._store = store
        self.latest: bytes | None = None
        self._earlier = store.read_snapshot() if store else None
        """What the last user of the sandbox left, whatever this one has written since."""
        self._resumed = False
        self.has_changes = False

    @property
    def resumable(self) -> bool:
        return bool(self._earlier and not self._resumed and not _BLANK.fullmatch(self._earlier))

    def keep(self, client: Client | None) -> None:
        snapshot = client.connection.snapshot if client else None
        if snapshot is not None and snapshot is not self.latest:
            self.latest = snapshot
            self.has_changes |= not _BLANK.fullmatch(snapshot)
            try:
                if self._store and self.has_changes:
                    self._store.write_snapshot(snapshot)
            except OSError as error:
                _log.warning("Could not save env and cwd for --resume: %s", error)

    def replace_earlier(self, client: Client, snapshot: bytes) -> None:
        """A load went through unseen, so its session is the one that belongs to the files."""
        self._earlier = snapshot
        if self._store:
            self._store.write_snapshot(snapshot or None)
        if self.latest is not None:
            client.restore(snapshot)
            self.keep(client)

    def resume(self, client: Client) -> Notice | None:
        """Bring back the earlier session, once. Return what the user should know of that."""
        if self._resumed:
            return None
        if not (self._earlier and self.resumable):
            why = "no earlier env or cwd was saved" if self._store else "this sandbox has no name"
            return Notice("nothing_to_resume", f"There is nothing to resume: {why}.")
        self.keep(client)
        replaces = self.has_changes
        client.restore(self._earlier)
        self._resumed = True
        self.keep(client)
        text = "The earlier env and cwd are back, in place of those set since the sandbox started."
        return Notice("session_replaced", text) if replaces else None
