"""A lease: what it owns vanishes from the cluster soon after the host does.

It is a finished Job whose time to live the host keeps extending. The cluster's own controllers
then clean up after a host that lost power, with nothing to install.
"""

from __future__ import annotations

import logging
import threading
import time

from ...errors import EngineError
from .api import Api, Json
from .manifests import owned_by

log = logging.getLogger("nb_sandbox")

_held: dict[str, Lease] = {}


class Lease:
    """Owns a thread that renews a new ``job``. Any thread may call ``renew`` or ``stop``."""

    def __init__(self, api: Api, job: Json) -> None:
        self.owner = owned_by(job)
        self._api = api
        self._name: str = job["metadata"]["name"]
        self._seconds: int = job["spec"]["ttlSecondsAfterFinished"]
        self._created_at = time.time(), time.monotonic()
        self._released = threading.Event()
        _held[self._name] = self
        threading.Thread(target=self._keep_renewing, name="nb-sandbox-lease", daemon=True).start()

    def renew(self) -> bool:
        """Extend the lease, and return whether it was still there."""
        # One clock stops while a laptop sleeps, and the other can be set back.
        age = max(time.time() - self._created_at[0], time.monotonic() - self._created_at[1])
        change = {"spec": {"ttlSecondsAfterFinished": int(age) + self._seconds}}
        job = self._api.patch("jobs", self._name, change)
        return job is not None and "deletionTimestamp" not in job["metadata"]

    def stop(self) -> None:
        self._released.set()

    def _keep_renewing(self) -> None:
        while not self._released.wait(self._seconds / 5):
            try:
                if not self.renew():
                    break
            except EngineError as error:
                log.warning("Can't renew the sandbox's lease, and will try again. %s", error)
        _held.pop(self._name, None)


def held(name: str) -> Lease | None:
    """The lease of that name, if this process holds it and it has not run out."""
    lease = _held.get(name)
    return lease if lease and lease.renew() else None


def release(api: Api, name: str) -> None:
    """Delete a lease of this host or a dead one, and with it what it owns."""
    if lease := _held.pop(name, None):
        lease.stop()
    api.delete("jobs", name)
