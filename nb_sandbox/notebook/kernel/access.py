"""``Access``: asks for the folder, a host or packages, and holds the sandbox to the answers."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...api.sandbox import Sandbox
from ...config import hosts
from ...config.flags import FlagError
from ...config.policy import SandboxPolicy
from ...errors import PolicyError
from ...notices import AllowHost, ChangeSetting, Notice
from ...project.changes import visible
from ...runtime.front_end import PackageRequest
from ...storage.record import Grants
from ...storage.store import Store
from . import grantable
from .person import Asker, Question

MAX_HOSTS_ASKED = 3
"""After one cell."""
MAX_NAMED = 6

_LEAK = "Careful: with both files and a host, the code can send your files there."


class Access:
    """Made anew for each request. ``base`` is the kernel's own policy, which grants only add to."""

    def __init__(self, box: Sandbox, base: SandboxPolicy, person: Asker) -> None:
        self._box, self._base, self._person = box, base, person
        self._lost_variables = False

    @property
    def is_on(self) -> bool:
        return self._base.ask is True

    def start(self) -> None:
        if not self._box.internal.is_running:
            # Before the start, so that a large folder takes no second one.
            self.restore()
            self._box.start()
        self.restore()

    def restore(self) -> None:
        """Bring the sandbox's settings in line with what is stored."""
        grants = self._grants()
        try:
            self._enforce(grants)
        except PolicyError as error:
            self._enforce(replace(grants, folder=""))
            self._person.tell("grant_unused", f"The sandbox is without its folder. {error}")

    def follow_up(self, notices: Sequence[Notice]) -> None:
        """Ask for what a cell has just lacked. The cell is never run again unasked."""
        if not self.is_on:
            return
        granted = False
        if self.lacked_folder(notices):
            try:
                granted = self.ask_for_folder()
            except PolicyError as error:
                self._person.tell("not_grantable", str(error))
        for entry in self.blocked(notices)[:MAX_HOSTS_ASKED]:
            if not self._person.has_refused:
                granted |= self.ask_for_host(entry)
        if granted:
            which = "The other variables" if self._lost_variables else "Variables"
            self._person.tell("run_again", f"Run the cell again. {which} are kept.")

    def ask_for_folder(self) -> bool:
        """Like the other two, return whether something new was granted."""
        if self._box.policy.project:
            self._person.tell("granted", "The sandbox has a project already.")
            return False
        folder = grantable.own_folder()
        lines = [
            "Give the sandbox a private copy of this notebook's folder?",
            f"    {visible(str(folder))}",
            "The code could read all of it, subfolders too, except hidden files and key files. "
            "Your own files change only if you agree to %sandbox apply.",
            *self._granted_so_far(folder=True),
        ]
        if not self._person.agrees(Question("project", "read the notebook's folder", lines)):
            return False
        grants = replace(self._grants(), folder=str(folder), had_folder=True)
        # A folder that is refused, as for its size, must not be stored.
        self._enforce(grants)
        self._keep(grants)
        self._tell_granted("the notebook's folder", "project")
        return True

    def ask_for_host(self, entry: str) -> bool:
        rule = grantable.public_host(entry)
        entry = hosts.authority(rule.host, rule.port)
        ports = hosts.WEB_PORTS if rule.port is None else (rule.port,)
        if all(self._is_allowed(rule.host, port) for port in ports):
            self._person.tell("granted", f"{entry} is allowed already.")
            return False
        where = f"port {rule.port}" if rule.port else "ports 80 and 443"
        lines = [
            "Let the sandbox connect to this host?",
            f"    {rule.host}, {where}",
            "The code could send it anything that the sandbox holds. Whoever owns a name decides "
            "where it leads, which can be your local network.",
            *self._granted_so_far(host=True),
        ]
        if not self._person.agrees(Question(f"host {rule.host}", f"connect to {entry}", lines)):
            return False
        grants = self._grants()
        self._keep(replace(grants, hosts=(*grants.hosts, entry)))
        self._tell_granted(entry, entry)
        return True

    def ask_for_packages(self, wanted: str = "") -> bool:
        if self._base.kernel_packages != "auto" or self._grants().packages:
            state = "on" if self._base.kernel_packages else "off"
            self._person.tell("granted", f"kernel_packages is {state}, and stays so.")
            return False
        lines = [
            "Bring packages into the sandbox when a cell imports them?",
            *([f"    Now: {wanted}"] if wanted else []),
            "This is asked once, for any package that Jupyter's own Python has from a package "
            "index. They are fetched for the sandbox, which gets no network by it.",
            *self._granted_so_far(),
        ]
        if not self._person.agrees(Question("packages", "have packages brought in", lines)):
            return False
        Store(self._box.internal.state_folder).write(replace(self._grants(), packages=True))
        self._tell_granted("packages", "packages")
        return True

    def grant_packages(self, request: PackageRequest) -> bool:
        """A cell waits at an import, and goes on from there."""
        if not self.is_on:
            return False
        if private := [each.name for each in request.packages if each.origin]:
            text = f"{private[0]} did not come from an index, so a cell can't ask for it."
            self._person.tell("private_package", text)
            return False
        *needed, last = request.packages
        more = f", and {len(needed)} that it needs" if needed else ""
        wanted = visible(f"{last.name} {last.version}{more}")
        return self._grants().packages or self.ask_for_packages(wanted)

    def revoke(self, words: Iterable[str]) -> None:
        """Withdraw grants. No refusal is lifted, and none of the kernel's own settings changes."""
        grants = before = self._grants()
        for word in words:
            named = [entry for entry in before.hosts if _names(word, entry)]
            if word == "project" and before.folder:
                grants = replace(grants, folder="")
            elif word == "packages" and before.packages:
                grants = replace(grants, packages=False)
            elif named:
                grants = replace(grants, hosts=tuple(e for e in grants.hosts if e not in named))
            else:
                raise FlagError(
                    f"Nothing was revoked. You have not granted {word[:80]!a}. "
                    f"You can revoke: {', '.join(self.granted()) or 'nothing'}"
                )
        self._keep(grants)
        self._person.tell(
            "revoked", f"Revoked. Still granted: {', '.join(self.granted()) or 'nothing'}."
        )

    def granted(self) -> list[str]:
        """List the grants, in the words that ``revoke`` takes."""
        grants = self._grants()
        return [*["project"] * bool(grants.folder), *grants.hosts, *["packages"] * grants.packages]

    def _grants(self) -> Grants:
        return (self.is_on and Store(self._box.internal.state_folder).read(Grants)) or Grants()

    def _keep(self, grants: Grants) -> None:
        Store(self._box.internal.state_folder).write(grants)
        self.restore()

    def _enforce(self, grants: Grants) -> None:
        policy = self._base
        if grants.hosts and policy.network is not True:
            policy = policy.replace(network=(*(policy.network or ()), *grants.hosts))
        if grants.folder and not policy.project and str(grantable.own_folder()) == grants.folder:
            policy = policy.replace(project=grants.folder)
        if policy != self._box.policy:
            lost = self._box.internal.reconfigure(policy).lost
            if names := "; ".join(f"{name} ({lost[name]})" for name in list(lost)[:MAX_NAMED]):
                self._lost_variables = True
                more = f"; and {len(lost) - MAX_NAMED} more" if len(lost) > MAX_NAMED else ""
                text = f"That took a restart, and these could not be carried over: {names}{more}"
                self._person.tell("variable_skipped", text)

    def _tell_granted(self, what: str, word: str) -> None:
        text = f"Granted, for this notebook: {what}. To withdraw it: %sandbox revoke {word}"
        self._person.tell("granted", text)

    def _granted_so_far(self, *, folder: bool = False, host: bool = False) -> list[str]:
        """The arguments say what is being asked for."""
        policy, grants = self._box.policy, self._grants()
        files = [f"the folder {visible(policy.project)}"] if policy.project else []
        if grants.had_folder and not policy.project:
            files = ["the notebook's folder earlier, of which it may have kept a copy"]
        files += [f"the mount {visible(mount.source)}" for mount in policy.mounts]
        network = [
            "any public host" if e == hosts.ANY else e for e in hosts.entries_of(policy.network)
        ]
        network += ["the engine's network"] * bool(policy.engine_network)
        packages = ["packages"] * (grants.packages or policy.kernel_packages is True)
        lines = [f"Already granted: {'; '.join(files + network + packages) or 'nothing'}."]
        return [*lines, _LEAK] if (folder and network) or (host and files) else lines

    def _is_allowed(self, host: str, port: int) -> bool:
        return hosts.AllowList.of(hosts.entries_of(self._box.policy.network)).names(host, port)

    def lacked_folder(self, notices: Sequence[Notice]) -> bool:
        fix = ChangeSetting("project", True)
        return any(notice.code == "file_outside" and notice.fix == fix for notice in notices)

    def blocked(self, notices: Sequence[Notice]) -> list[str]:
        """A notice's fix may be a whole preset, so the host and port come from the proxy's log."""
        fixes = {
            n.fix.entry for n in notices if n.code == "blocked" and isinstance(n.fix, AllowHost)
        }
        latest = {}
        for visit in self._box.internal.traffic() if fixes else ():
            fix, entry = (
                hosts.entry_for(visit.host, visit.port),
                hosts.authority(visit.host, visit.port),
            )
            if fix in fixes and not self._is_allowed(visit.host, visit.port):
                with contextlib.suppress(PolicyError):
                    grantable.public_host(entry)
                    latest[fix] = entry
        return list(latest.values())


def _names(word: str, entry: str) -> bool:
    """A host with no port stands for all of its ports."""
    return word.lower() in (entry, hosts.parse_entry(entry)[0].host)
