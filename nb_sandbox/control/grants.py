"""What untrusted code may ask for, the questions that this takes, and the memory of the answers.

It may ask for the notebook's folder, one exact public host, and the kernel's packages. Grants and
refusals are kept in the sandbox's store, where no cell can reach them.
"""

from __future__ import annotations

import os
import shlex
import stat
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from ..api.sandbox import Sandbox, parts_of
from ..checkpoints.checkpoints import lost_variables
from ..config import hosts, served
from ..config.flags import FlagError
from ..config.mounts import notebook_folder
from ..errors import PolicyError
from ..notices import Notice
from ..project.changes import visible
from ..protocol import disk
from ..results import Output
from ..runtime.front_end import PackageRequest
from ..storage.record import Grants, Refusals
from .commands import Context, Question, Response, Risk

MAX_HOSTS_IN_A_LINE = 20
MAX_REFUSALS = 3

Put = Callable[[Question], bool | None]
"""Shows a question and waits. Returns None if no answer came."""

_HOMES = {"/home", "/Users"}
_ASKING_IS_OFF = "This kernel's settings turn asking off, so the answer is no."
_LEAK = "Careful: with both files and a host, the code can send your files there."


class Access:
    """Asks for grants, and holds the sandbox to them. It serves one request.

    Grants only add to the kernel's own settings. Each notice goes to the context's ``on_output`` at
    once, since another question may follow.
    """

    def __init__(self, context: Context) -> None:
        self._context, self._box = context, context.box
        self._runtime = parts_of(context.box).runtime
        self._base = context.settings.policy() if context.settings else context.box.policy
        self._is_on = self._base.ask is True
        self._granted: list[str] = []
        self._notices: list[Notice] = []

    def response(self) -> Response[tuple[str, ...]]:
        """Give the settings that this request has changed, and all that it has told."""
        return Response(tuple(dict.fromkeys(self._granted)), notices=self._notices)

    def start(self) -> None:
        if not self._runtime.running():
            # Before the start, so that a large folder takes no second one.
            self._restore()
            self._box.start()
        self._restore()

    def ask_for_folder(self) -> None:
        if self._box.policy.project:
            self._tell("granted", "The sandbox has a project already.")
            return
        try:
            folder = str(own_folder())
            lines = [
                "Give the sandbox a private copy of this notebook's folder?",
                f"    {visible(folder)}",
                "The code could read all of it, subfolders too, except hidden files and key files. "
                "Your own files change only if you agree to %sandbox apply.",
                *self._granted_so_far(folder=True),
            ]
            if self._agrees("project", "read the notebook's folder", lines):
                grants = replace(self._grants(), folder=folder, had_folder=True)
                # First, since a folder that is refused, as for its size, must not be stored.
                self._enforce(grants)
                self._runtime.store.write(grants)
                self._tell_granted("project", "the notebook's folder", "project")
        except PolicyError as error:
            self._tell("not_grantable", str(error))

    def ask_for_host(self, entry: str) -> None:
        try:
            rule = public_host(entry)
        except PolicyError as error:
            self._tell("not_grantable", str(error))
            return
        entry = hosts.authority(rule.host, rule.port)
        ports = hosts.WEB_PORTS if rule.port is None else (rule.port,)
        if all(is_allowed(self._box, rule.host, port) for port in ports):
            self._tell("granted", f"{entry} is allowed already.")
            return
        where = f"port {rule.port}" if rule.port else "ports 80 and 443"
        lines = [
            "Let the sandbox connect to this host?",
            f"    {rule.host}, {where}",
            "The code could send it anything that the sandbox holds. Whoever owns a name decides "
            "where it leads, which can be your local network.",
            *self._granted_so_far(host=True),
        ]
        if self._agrees(f"host {rule.host}", f"connect to {entry}", lines):
            self._runtime.store.write(replace(self._grants(), hosts=(*self._grants().hosts, entry)))
            self._restore()
            self._tell_granted("network", entry, entry)

    def ask_for_packages(self, wanted: str = "") -> None:
        if self._base.kernel_packages != "auto" or self._grants().packages:
            state = "on" if self._base.kernel_packages else "off"
            self._tell("granted", f"kernel_packages is {state}, and stays so.")
            return
        lines = [
            "Bring packages into the sandbox when a cell imports them?",
            *([f"    Now: {wanted}"] if wanted else []),
            "This is asked once, for any package that Jupyter's own Python has from a package "
            "index. They are fetched for the sandbox, which gets no network by it.",
            *self._granted_so_far(),
        ]
        if self._agrees("packages", "have packages brought in", lines):
            self._runtime.store.write(replace(self._grants(), packages=True))
            self._tell_granted("kernel_packages", "packages", "packages")

    def grant_packages(self, request: PackageRequest) -> bool:
        """A cell waits at an import, and goes on from there."""
        if not self._is_on:
            return False
        if private := [each.name for each in request.packages if each.origin]:
            text = f"{private[0]} did not come from an index, so a cell can't ask for it."
            self._tell("private_package", text)
            return False
        if not self._grants().packages:
            *needed, last = request.packages
            more = f", and {len(needed)} that it needs" if needed else ""
            self.ask_for_packages(visible(f"{last.name} {last.version}{more}"))
        return self._grants().packages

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
                    f"You can revoke: {self._listed()}"
                )
        self._runtime.store.write(grants)
        self._restore()
        self._tell("revoked", f"Revoked. Still granted: {self._listed()}.")

    def answers(self) -> list[str]:
        """Return the lines of the status that say what was granted and refused."""
        if not self._is_on:
            return ["Asking is off in this kernel's settings."]
        lines = [f"You granted: {self._listed()}"]
        refused = [key.removeprefix("host ").partition(" ")[0] for key in _refusals(self._box)]
        if refused:
            lines += [f"You refused: {', '.join(refused)}", _how_to_lift(self._box)]
        return lines

    def _agrees(self, key: str, what: str, lines: list[str]) -> bool:
        if not self._is_on:
            self._tell("not_asked", f"The sandbox asked to {what}. {_ASKING_IS_OFF}")
            return False
        if not self._context.agrees(Question(Risk.WIDENS, "\n".join(lines), "Allow", what, key)):
            return False
        if not self._runtime.running():
            # Grants are kept with the sandbox, which has no folder until its first start.
            self.start()
        return True

    def _grants(self) -> Grants:
        return (self._is_on and self._runtime.store.read(Grants)) or Grants()

    def _restore(self) -> None:
        """Bring the sandbox's settings in line with what is stored."""
        grants = self._grants()
        try:
            self._enforce(grants)
        except PolicyError as error:
            self._enforce(replace(grants, folder=""))
            self._tell("grant_unused", f"The sandbox is without its folder. {error}")

    def _enforce(self, grants: Grants) -> None:
        policy = self._base
        if grants.hosts and policy.network is not True:
            policy = policy.replace(network=(*(policy.network or ()), *grants.hosts))
        if grants.folder and not policy.project and str(own_folder()) == grants.folder:
            policy = policy.replace(project=grants.folder)
        if policy != self._box.policy:
            for notice in lost_variables(parts_of(self._box).configure(lambda _: policy).lost):
                self._tell(notice.code, notice.text)

    def _listed(self) -> str:
        """List the grants, in the words that ``revoke`` takes."""
        grants = self._grants()
        words = [*["project"] * bool(grants.folder), *grants.hosts, *["packages"] * grants.packages]
        return ", ".join(words) or "nothing"

    def _granted_so_far(self, *, folder: bool = False, host: bool = False) -> list[str]:
        """The arguments say what is being asked for."""
        policy, grants = self._box.policy, self._grants()
        files = [f"the folder {visible(policy.project)}"] if policy.project else []
        if grants.had_folder and not policy.project:
            files = ["the notebook's folder earlier, of which it may have kept a copy"]
        files += [f"the mount {visible(mount.source)}" for mount in policy.mounts]
        # A button can ask before the kernel's first cell has put the stored grants in force.
        entries = dict.fromkeys([*hosts.entries_of(policy.network), *grants.hosts])
        network = ["any public host" if entry == hosts.ANY else entry for entry in entries]
        network += ["the engine's network"] * bool(policy.engine_network)
        packages = ["packages"] * (grants.packages or policy.kernel_packages is True)
        lines = [f"Already granted: {'; '.join(files + network + packages) or 'nothing'}."]
        return [*lines, _LEAK] if (folder and network) or (host and files) else lines

    def _tell_granted(self, setting: str, what: str, word: str) -> None:
        self._granted.append(setting)
        text = f"Granted, for this notebook: {what}. To withdraw it: %sandbox revoke {word}"
        self._tell("granted", text)

    def _tell(self, code: str, text: str) -> None:
        self._notices.append(notice := Notice(code, text))
        if self._context.on_output:
            self._context.on_output(Output.of_notice(notice))


class Person:
    """Puts one cell's questions to the person, and remembers each no, so that code can't nag.

    ``put`` is None where the front end can show no question.
    """

    def __init__(self, box: Sandbox, put: Put | None, tell: Callable[[Notice], object]) -> None:
        self._box, self._put, self._tell = box, put, tell
        self._has_refused = False

    def agrees(self, question: Question) -> bool:
        """If the answer is no, this has said why."""
        asked = f"The sandbox asked to {question.what}."
        if self._has_refused and not question.diff:
            self._tell(Notice("not_asked", "After your no, this cell asks for no more access."))
            return False
        if why := self._why_not_ask(question):
            self._tell(Notice("not_asked", f"{asked} {why}"))
            return False
        assert self._put
        answer = self._put(question)
        if answer:
            return True
        self._has_refused = True
        if answer is None:
            # Nobody is there, so the cell's other questions would wait in vain too.
            self._put = None
            text = "No answer came, so it is no this time. Run the cell again to be asked again."
            self._tell(Notice("not_answered", f"{asked} {text}"))
            return False
        refused = (*_refusals(self._box), question.key)
        parts_of(self._box).runtime.store.write(Refusals(refused))
        again = "That won't be asked again" if len(refused) < MAX_REFUSALS else "Asking has ended"
        text = f"Refused. {again} for this notebook. {_how_to_lift(self._box)}"
        self._tell(Notice("refused", text))
        return False

    def _why_not_ask(self, question: Question) -> str:
        if self._box.policy.ask is not True:
            return _ASKING_IS_OFF
        refused = _refusals(self._box)
        if question.key in refused:
            return f"You refused that earlier. {_how_to_lift(self._box)}"
        if len(refused) >= MAX_REFUSALS:
            return f"After {MAX_REFUSALS} refusals, the answer is no. {_how_to_lift(self._box)}"
        if self._put is None:
            return "There is no prompt to ask you at, so the answer is no this time."
        return ""


def is_allowed(box: Sandbox, host: str, port: int) -> bool:
    return hosts.AllowList.of(hosts.entries_of(box.policy.network)).names(host, port)


def is_public_host(entry: str) -> bool:
    try:
        public_host(entry)
    except PolicyError:
        return False
    return True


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


def _from_top(path: Path) -> str:
    return path.as_posix()[len(path.drive) :]


def _is_link(path: Path) -> bool:
    return os.path.lexists(path) and stat.S_ISLNK(disk.lstat(path).st_mode)


def _names(word: str, entry: str) -> bool:
    """A host with no port stands for all of its ports."""
    return word.lower() in (entry, hosts.parse_entry(entry)[0].host)


def _refusals(box: Sandbox) -> tuple[str, ...]:
    return (parts_of(box).runtime.store.read(Refusals) or Refusals()).refused


def _how_to_lift(box: Sandbox) -> str:
    """No line of a cell does it, or code could nag."""
    path = parts_of(box).runtime.store.folder / Refusals.FILE
    return f"To change your mind, run this in a terminal:\nrm {shlex.quote(str(path))}"
