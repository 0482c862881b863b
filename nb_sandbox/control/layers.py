"""``Layers``: where the settings of a notebook's sandbox come from, and how they are put in force.

Later wins: the config or the kernelspec, what the person chose, and this kernel's lines.
"""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..api.reconfiguring import Reconfigured
from ..api.sandbox import Sandbox, parts_of
from ..checkpoints.losses import WouldLose, listed, lost_variables
from ..config import hosts, models
from ..config.mounts import Mount
from ..config.policy import SETTINGS, SandboxPolicy
from ..errors import BuildError, PolicyError
from ..notices import Notice
from ..project.changes import visible
from ..storage.record import Choice, Grants
from ..system.cancellation import Cancelled
from . import folders, repository
from .commands import Context, Question, Risk
from .remembered import Remembered
from .repository import ENVIRONMENT, WITH_REQUIREMENTS, WITHOUT_REQUIREMENTS

Lines = Mapping[str, object]

LIMITS = ("memory", "timeout", "cpus", "disk", "pids")
MAX_QUESTIONS = 3
"""About one restart. What it would lose can change while the person reads."""
OVERRIDDEN = "A %sandbox line overrides it in this kernel."

_STILL_HAS_IT = "It is withdrawn, but the sandbox may have it until you restart that."
_FOLDERS = ("project", "mounts", "key_files")
_CHANGED = "The repository asks for something else by now."
_NOT_INSTALLED = "They are not installed."
_STOPPED = Notice("build_stopped", "The installation of the packages was stopped.")
_WAYS_ON = (
    Notice("build_offer", "The sandbox is as it was.", WITH_REQUIREMENTS, "To try again, use {}"),
    Notice("build_offer", "It can also go without.", WITHOUT_REQUIREMENTS, "For that, use {}"),
)


class Layers:
    """Owns this kernel's lines. Any thread may call any method, and changes take turns.

    ``fixed`` is the sandboxed kernel's own policy. With none, the lowest layer is the config.
    """

    def __init__(self, box: Sandbox, fixed: SandboxPolicy | None = None) -> None:
        self._box, self._runtime, self._fixed = box, parts_of(box).runtime, fixed
        self._packages = parts_of(box).packages
        self.base = fixed or box.policy
        self.lines: Lines = {}
        self.distrusts = fixed is not None
        """The notebook may be a stranger's."""
        self.is_open = fixed is None or fixed.ask is True
        """The person may choose. Under a class's policy, earlier choices don't count either."""
        self.remembered = Remembered(self._runtime)
        self._lock = threading.RLock()
        self._taken_up: Grants | None = None
        """The choices that the sandbox was last held to, unless there was a change since."""
        self._is_opened = self._is_used = False
        self._failed: dict[str, str] = {}
        """The settings whose choices are left out since the sandbox refused them, and why."""
        self._told: set[Notice] = set()
        self.unbuilt: tuple[Notice, ...] = ()
        """Why the last build came to nothing. It is not tried again until something is changed."""
        self.asked_before: str | None = None
        """The code before which the question about the repository came, or "" if it has come."""
        self.said_without = False
        """The person has been told that the sandbox goes without the repository's requirements."""

    def grants(self) -> Grants:
        return self.remembered.read() if self.is_open else Grants()

    def policy(self) -> SandboxPolicy:
        """Return what a new start would have."""
        self._read_config()
        return self._compose(self.lines, self.grants())[0]

    def notes(self) -> dict[Choice, str]:
        """Give each choice, with the reason if it is not in force."""
        grants, policy = self.grants(), self._box.policy
        unused = [each for each in grants.chosen if not holds(policy, each)]
        reasons = self._compose(self.lines, grants)[1] if unused else {}
        notes = {each: reasons.get(each, "") if each in unused else "" for each in grants.chosen}
        return notes | dict.fromkeys(self._unbuilt_choice(), _NOT_INSTALLED)

    def check_built(self) -> None:
        """Before a cell's code, which must not run on another Python than was chosen."""
        if self._unbuilt_choice() and not self._box.policy.requirements:
            raise BuildError(*self.unbuilt)

    # Putting them in force

    def open(self) -> None:
        """For a look at the sandbox before its first use."""
        if self._is_opened:
            return
        with self._lock:
            if self.distrusts and not self._is_opened:
                self._withdraw_from_another_notebook()
            self.refresh()

    def refresh(self) -> None:
        """Take up all that has changed in the layers."""
        with self._lock:
            self._failed = {}
            self._despite_choices(self._take_up)
            self._is_opened = True

    def use(self) -> None:
        """Before a cell or a line. A running sandbox takes up only what it must."""
        # The sidebar may have started it, ahead of a first cell that has a %config line.
        if not (self._is_used and self._runtime.running()):
            self.refresh()
        elif self._has_lost_its_folder() or (self.distrusts and self.grants() != self._taken_up):
            with self._lock:
                names = (
                    {*_FOLDERS, "network", "models", *ENVIRONMENT}
                    if self.distrusts
                    else {"project"}
                )
                self._despite_choices(lambda: self._take_up(names))
        else:
            return
        self._is_used = True
        self._tell_what_is_unused()

    def start(self) -> None:
        """Start unless it is running, if need be without a chosen folder that it refuses."""
        if self._runtime.running():
            return

        def start() -> None:
            self._take_up()
            with self._building(bool(self._box.policy.requirements)):
                self._box.start()

        with self._lock:
            self._failed, self.unbuilt = {}, self.unbuilt if self._unbuilt_choice() else ()
            self._despite_choices(start)
            self._is_opened = True
        self._tell_what_is_unused()

    # Changing them

    def set_lines(self, context: Context, settings: Lines) -> Reconfigured:
        return self._change(context, settings, lambda: {**self.lines, **settings})

    def replace_lines(self, context: Context, settings: Lines) -> Reconfigured:
        self._read_config()
        return self._change(context, SETTINGS, lambda: settings)

    def choose(self, context: Context, *choices: Choice, also: Iterable[str] = ()) -> Reconfigured:
        """They count at once, also where a line has overridden an earlier choice."""
        names = {each.name for each in choices}

        def lines() -> Lines:
            policy = self._compose(self.lines, self.grants())[0]
            for choice in choices:
                # It raises for a choice that can't be had.
                policy = self._with(policy, choice)
            kept = (name for name in self.lines if name not in names or SETTINGS[name].many)
            return {n: getattr(policy, n) if n in names else self.lines[n] for n in kept}

        self._failed = {name: why for name, why in self._failed.items() if name not in names}
        return self._change(context, {*names, *also}, lines, lambda old: _more(old, choices))

    def build(self, context: Context, *choices: Choice) -> Reconfigured:
        """Choose, and start. The choices are stored first, since the kernel may end meanwhile."""
        self.open()
        before, self.unbuilt = self.grants(), ()
        self.remembered.edit(lambda old: _more(old, choices))
        try:
            done = self.choose(context, *choices, also=ENVIRONMENT)
            # Only a change of nothing else renews them.
            if self._packages.is_stale():
                done = self._change(context, ENVIRONMENT, lambda: self.lines)
            self.start()
        except BaseException:
            if not self._unbuilt_choice():
                self.remembered.edit(lambda _: before)
            raise
        return done

    def withdraw(self, context: Context, choices: Collection[Choice]) -> Reconfigured:
        if any(each.name == "requirements" for each in choices):
            choices = {*choices, *(c for c in self.grants().chosen if c.name in ENVIRONMENT)}
            self.asked_before = ""

        def lines() -> Lines:
            # A line that added to a list has taken in the choices of that moment.
            policy = self.base.replace(**self.lines)
            gone = [c for c in choices if c.name in self.lines and SETTINGS[c.name].many]
            for choice in gone:
                policy = _without(policy, choice, self._box.policy)
            return {**self.lines, **{c.name: getattr(policy, c.name) for c in gone}}

        names = [each.name for each in choices]
        withdraws = not set(names) <= set(LIMITS)
        return self._change(context, names, lines, lambda old: _less(old, choices), withdraws)

    def _change(
        self,
        context: Context,
        names: Collection[str],
        make_lines: Callable[[], Lines],
        edit: Callable[[Grants], Grants] | None = None,
        withdraws: bool = False,
    ) -> Reconfigured:
        """Only these settings change. The question is put with no lock held."""

        def attempt(may_lose: Collection[str]) -> Reconfigured:
            lines, grants = make_lines(), self.grants()
            if edit:
                self.remembered.check_writable()
                grants = edit(grants)
            policy = self._compose(lines, grants)[0]

            def keep() -> None:
                if edit:
                    self.remembered.edit(edit)
                # As they were read, so that a relative path doesn't move with the notebook.
                self.lines = {name: getattr(policy, name) for name in lines}
                self._taken_up = None

            try:
                done = self._configure(policy, names, may_lose)
            except WouldLose:
                raise
            except BaseException:
                # A sandbox must not keep something by making its withdrawal fail.
                if withdraws:
                    keep()
                    self._runtime.warn(Notice("grant_kept", _STILL_HAS_IT))
                raise
            keep()
            return done

        self.open()
        if self.unbuilt and {*ENVIRONMENT, "packages", "memory", "disk", "pids"} & set(names):
            self.unbuilt, self._is_used = (), False
        may_lose: set[str] = set()
        for _ in range(MAX_QUESTIONS):
            try:
                with self._lock:
                    return attempt(may_lose)
            except WouldLose as error:
                losses = error.losses
            context.confirm(_about_the_restart(losses))
            may_lose |= set(losses)
        with self._lock:
            return attempt(may_lose)

    # The policy that the layers make

    def _compose(self, lines: Lines, grants: Grants) -> tuple[SandboxPolicy, dict[Choice, str]]:
        """Also return why each choice that it lacks was left out."""
        policy, reasons = self.base.replace(**lines), {}
        # A key file belongs to a folder, and a Python to requirements, so those come first.
        for choice in sorted(
            grants.chosen, key=lambda c: c.name not in ("project", "requirements")
        ):
            try:
                if choice.name in lines:
                    reasons[choice] = OVERRIDDEN
                elif choice.name in self._failed:
                    reasons[choice] = self._failed[choice.name]
                elif choice.name in ENVIRONMENT and _CHANGED in reasons.values():
                    reasons[choice] = _CHANGED
                else:
                    policy = self._with(policy, choice)
            except PolicyError as error:
                reasons[choice] = str(error)
        return policy, reasons

    def _with(self, policy: SandboxPolicy, choice: Choice) -> SandboxPolicy:
        """A stored choice is checked like a new one, since folders and servers change."""
        name, value, target = choice
        if name in (*LIMITS, "python", "pins", "interactive_html"):
            return policy.replace(**{name: value})
        if name == "requirements":
            # A sandbox keeps the packages that it has, whatever becomes of the file.
            if not (self._packages.wanted and self._box.policy.requirements == value):
                if not os.path.isfile(value):
                    raise PolicyError("There is no such file now.")
                if self.distrusts and repository.find(self.base, distrusted=True) != choice:
                    raise PolicyError(_CHANGED)
            return policy.replace(requirements=value)
        if name == "build_network":
            check_host(value)
            entries = (*policy.build_network, value)
            return policy.replace(build_network=tuple(dict.fromkeys(entries)))
        if name == "network":
            check_host(value)
            entries = hosts.entries_of(policy.network)
            return policy if policy.network is True else policy.replace(network=(*entries, value))
        if name == "project":
            folders.check_project(value, distrusted=self.distrusts)
            return policy.replace(project=value)
        if name == "mounts":
            mount = Mount(value, target)
            if mount.source != value:
                raise PolicyError(f"{visible(value)} has become a link.")
            folders.check_readable(mount, policy.state_dir)
            return policy.replace(mounts=(*policy.mounts, mount))
        if name == "key_files":
            if not (inside := _in_project(policy, value)):
                raise PolicyError("It is not in the sandbox's project.")
            return policy.replace(key_files=(*policy.key_files, inside))
        if name == "models":
            policy = policy.replace(models=(*policy.models, value))
            models.mounts([value])
        return policy

    def _configure(
        self, policy: SandboxPolicy, names: Iterable[str], may_lose: Collection[str] | None
    ) -> Reconfigured:
        names = {*names, *["key_files"] * ("project" in names)}
        settings = {name: getattr(policy, name) for name in names}
        is_same = self._box.policy.replace(**settings) == self._box.policy
        if is_same and self.distrusts and "requirements" not in names and self._packages.is_stale():
            # It would install what nobody has agreed to.
            return Reconfigured(())
        with self._building(bool(settings.get("requirements"))):
            return parts_of(self._box).configure(lambda now: now.replace(**settings), may_lose)

    @contextlib.contextmanager
    def _building(self, builds: bool) -> Iterator[None]:
        """Around what may build. It notes a failure, and words that with the ways on."""
        try:
            yield
        except (BuildError, Cancelled, KeyboardInterrupt) as error:
            has_failed = isinstance(error, BuildError)
            if has_failed or builds:
                causes = error.args if has_failed else [_STOPPED]
                said = [e if isinstance(e, Notice) else Notice("build_failed", e) for e in causes]
                said += _WAYS_ON * bool(
                    self._requirements_chosen() or self.lines.get("requirements")
                )
                self.unbuilt = tuple(each.worded(self._runtime.front_end.wording) for each in said)
                error.args = self.unbuilt if has_failed else error.args
            raise

    def _requirements_chosen(self) -> list[Choice]:
        is_overridden = "requirements" in self.lines
        return [c for c in self.grants().chosen if c.name == "requirements" and not is_overridden]

    def _unbuilt_choice(self) -> list[Choice]:
        return self._requirements_chosen() if self.unbuilt else []

    def _read_config(self) -> None:
        self.base = self._fixed or SandboxPolicy()

    def _take_up(self, names: Collection[str] = SETTINGS.keys()) -> None:
        self._read_config()
        # Twice if the config has named another state_dir, which has other choices.
        for _ in range(1 + (self.base.state_dir != self._box.policy.state_dir)):
            grants = self.grants()
            policy = self._compose(self.lines, grants)[0]
            if self._unbuilt_choice():
                as_it_was = self._box.policy if self._runtime.running() else self.base
                policy = policy.replace(**{name: getattr(as_it_was, name) for name in ENVIRONMENT})
            if any(getattr(policy, name) != getattr(self._box.policy, name) for name in names):
                self._runtime.warn(*lost_variables(self._configure(policy, names, None).lost))
        self._taken_up = grants

    def _despite_choices(self, act: Callable[[], None]) -> None:
        """A chosen folder may have grown too large, and must not keep the sandbox from starting."""
        try:
            return act()
        except PolicyError as error:
            refusal, before = error, self._failed
        chosen = {each.name for each in self.grants().chosen} - set(self.lines)
        for names in {"project"}, {"key_files"}, {"mounts"}, chosen & set(_FOLDERS):
            if names and names <= chosen:
                self._failed = before | dict.fromkeys(names, str(refusal))
                with contextlib.suppress(PolicyError):
                    return act()
        self._failed = before
        raise refusal

    def _withdraw_from_another_notebook(self) -> None:
        """An upload or a copy over a notebook keeps its file, and so its sandbox."""
        access = [each for each in self.grants().chosen if each.name not in LIMITS]
        if access and self.remembered.notebook_was_overwritten():
            self.remembered.edit(lambda grants: _less(grants, access))
            text = (
                "This file has none of the notebook that it last held, so what you chose for that "
                f"is withdrawn: {'; '.join(map(label, access))}."
            )
            self._runtime.warn(Notice("grants_withdrawn", text))

    def _has_lost_its_folder(self) -> bool:
        project = self._box.policy.project
        if not project or os.path.isdir(project):
            return False
        return Choice("project", project) in self.grants().chosen

    def _tell_what_is_unused(self) -> None:
        texts = [
            f"The sandbox is without what you chose: {label(choice)}. {why}"
            for choice, why in self.notes().items()
            # A key file waits for its project, which a later line may give.
            if why not in ("", OVERRIDDEN, _CHANGED, _NOT_INSTALLED) and choice.name != "key_files"
        ]
        if problem := self.remembered.problem:
            texts.append(f"The sandbox is without what you chose for it. {problem}")
        news = [n for text in texts if (n := Notice("grant_unused", text)) not in self._told]
        self._told.update(news)
        self._runtime.warn(*news)


def label(choice: Choice) -> str:
    name, value, target = (visible(each) for each in choice)
    return {
        "memory": f"{value} of memory",
        "timeout": f"{value}{' s' * value[-1:].isdigit()} for each cell",
        "cpus": f"{value} CPU{'s' * (value != '1')}",
        "disk": f"{value} of disk",
        "pids": f"{value} processes",
        "project": f"a private copy of {value}",
        "mounts": f"{value}, read-only at {target}",
        "key_files": f"the key file {value}",
        "models": f"the model {value}",
        "kernel_packages": "packages",
        "requirements": f"the packages of {value}",
        "python": f"Python {value}",
        "pins": "packages at other versions than are pinned",
        "interactive_html": "outputs with script, which could send out what the sandbox holds",
        "build_network": f"{value}, for builds only",
    }.get(name, value)


def holds(policy: SandboxPolicy, choice: Choice) -> bool:
    """Whether the policy has this choice."""
    name, value, _ = choice
    if name in (*LIMITS, "requirements", "python", "pins", "interactive_html"):
        with contextlib.suppress(ValueError):
            return bool(getattr(policy, name) == SETTINGS[name].read(value))
        return False
    if name in ("network", "mounts", "key_files", "models", "build_network"):
        return _without(policy, choice, policy) != policy
    return name != "project" or policy.project == value


def check_host(entry: str) -> None:
    """A way to this machine or its network takes more thought than a click."""
    try:
        rules = hosts.parse_entry(entry)
    except ValueError as error:
        raise PolicyError(f"Can't allow {entry[:80]!a}: {error}") from None
    if entry not in hosts.PRESETS and not (rules[0].wildcard or hosts.looks_public(rules[0].host)):
        raise PolicyError(
            f"{visible(entry)} leads to this machine or its network, so only a line of your own or "
            "the kernel's settings can allow it."
        )


def _more(grants: Grants, choices: Iterable[Choice]) -> Grants:
    for choice in choices:
        name, adds = choice.name, SETTINGS[choice.name].many
        others = (c for c in grants.chosen if c.name != name or (adds and c.value != choice.value))
        grants = Grants((*others, choice), grants.had_folder or name in _FOLDERS)
    return grants


def _less(grants: Grants, choices: Collection[Choice]) -> Grants:
    return replace(grants, chosen=tuple(each for each in grants.chosen if each not in choices))


def _without(policy: SandboxPolicy, choice: Choice, in_force: SandboxPolicy) -> SandboxPolicy:
    name, value, _ = choice
    kept: Sequence[Any]
    if name == "network":
        if policy.network is True and value != hosts.ANY:
            return policy
        kept = [each for each in hosts.entries_of(policy.network) if each.lower() != value]
    elif name == "mounts":
        kept = [each for each in policy.mounts if each.source != value]
    elif name in ("models", "build_network"):
        kept = [each for each in getattr(policy, name) if each != value]
    else:
        kept = [each for each in policy.key_files if each != _in_project(in_force, value)]
    return policy.replace(**{name: kept})


def _in_project(policy: SandboxPolicy, path: str) -> str:
    root = os.path.realpath(policy.project) if policy.project else None
    is_inside = root and Path(path).is_relative_to(root)
    return Path(path).relative_to(root or "").as_posix() if is_inside else ""


def _about_the_restart(losses: Mapping[str, str]) -> Question:
    names = [f"{visible(name)} ({visible(why)})" for name, why in losses.items()]
    lines = [
        "This change takes a restart of the sandbox. Go on, and lose these?",
        f"    {listed(names, separator='; ')}",
        "All else is kept.",
    ]
    return Question(Risk.LOSES, "\n".join(lines), "Restart")
