"""What untrusted code may ask for, the questions that this takes, and the memory of each no.

It may ask for the notebook's folder or its repository with the requirements, a key file, a cached
model, one exact public host, and the kernel's packages. A yes is a choice like any other. No cell
can reach the record of either.
"""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path

from ..api.sandbox import Sandbox, parts_of
from ..checkpoints.losses import lost_variables
from ..config import hosts
from ..config.mounts import WORKSPACE, notebook_folder
from ..errors import PolicyError
from ..notices import Notice
from ..project.changes import visible
from ..results import Output
from ..storage.record import Choice, Grants, Refusals
from . import folders, repository
from .commands import Context, Question, Response, Risk
from .layers import LIMITS, label

MAX_HOSTS_IN_A_LINE = 20
MAX_REFUSALS = 3

Put = Callable[[Question], bool | None]
"""Shows a question and waits. Returns None if no answer came."""

_PACKAGES = Choice("kernel_packages", "true")
_ASKING_IS_OFF = "This kernel's settings turn asking off, so the answer is no."
_COPY = (
    "The code could read all of it, subfolders too, except hidden files and key files. "
    "Your own files change only if you agree to %sandbox apply."
)
_BUILD = (
    "The packages are built in a sandbox of their own, which reaches only your package indexes, "
    "conda-forge and the hosts that you allow it. Cells get no network by it."
)
_LEAK = "Careful: with both files and a host, the code can send your files there."


class Access:
    """Asks for grants. It serves one request.

    Each notice goes to the context's ``on_output`` at once, since another question may follow.
    """

    def __init__(self, context: Context) -> None:
        self._context, self._box, self._layers = context, context.box, context.layers
        self._granted: list[str] = []
        self._notices: list[Notice] = []

    def response(self) -> Response[tuple[str, ...]]:
        """Give the settings that this request has changed, and all that it has told."""
        return Response(tuple(dict.fromkeys(self._granted)), notices=self._notices)

    def ask_for_folder(self) -> None:
        try:
            own = folders.own_folder(distrusted=True)
            project = self._box.policy.project
            # One that was chosen stays behind when the notebook is moved.
            is_left = Choice("project", project or "") in self._layers.grants().chosen
            if project and (own.is_relative_to(project) or not is_left):
                self._tell("granted", "The sandbox has a project already.")
                return
            folders.check_project(str(own), distrusted=True)
            lines = [
                "Give the sandbox a private copy of this notebook's folder?",
                f"    {visible(str(own))}",
                _COPY,
                *self._granted_so_far(folder=True),
            ]
            if self._agrees("project", "read the notebook's folder", lines):
                self._grant(Choice("project", str(own)), "the notebook's folder")
        except PolicyError as error:
            self._tell("not_grantable", str(error))

    def ask_for_repository(self, *more: Choice, needs_file: bool = False) -> None:
        """The one question: its folder, its Python and its packages, or those that are lacking."""
        layers, lines, built = self._layers, list[str](), list[Choice]()
        layers.open()
        layers.asked_before, root = "", self._lacking_root(needs_file)
        try:
            lines, built = self._proposal(root, more, needs_file)
        except PolicyError as error:
            self._tell("not_grantable", str(error))
            if needs_file:
                return
        is_new = not set(built) <= set(layers.grants().chosen)
        if root == str(notebook_folder().resolve()) and not is_new:
            self.ask_for_folder()
            root = ""
        if root or is_new:
            text = [
                "Set the sandbox up for this notebook's repository?"
                if is_new
                else "Give the sandbox a private copy of this notebook's repository?",
                *[f"    Folder: {visible(root)}"] * bool(root),
                *lines * is_new,
                *[f"The sandbox gets a private copy of the folder. {_COPY}"] * bool(root),
                *[_BUILD] * is_new,
                *self._granted_so_far(folder=bool(root)),
            ]
            # A click doesn't say what a stranger's file or another host would get.
            is_unsaid = layers.distrusts or any(each.name == "build_network" for each in built)
            key = "requirements" if is_new else "project"
            risk = Risk.WIDENS | Risk.EXPOSES if is_unsaid else Risk.WIDENS
            if not self._agrees(key, f"have the repository's {key}", text, risk):
                return
        folder = [Choice("project", root)] * bool(root)
        if built and (is_new or needs_file or root):
            try:
                self._build(*folder, *built)
            except PolicyError as error:
                if not folder:
                    raise
                # As when it is too large.
                self._tell("not_grantable", f"The sandbox is without the folder. {error}")
                self._build(*built)
        elif folder:
            self._grant(folder[0], "the repository's folder")

    def ask_for_build(self, settings: Mapping[str, object]) -> None:
        """For what a failed build offers: ``python``, ``pins`` and ``build_network``."""
        layers, given = self._layers, self._box.policy.replace(**settings)
        entries = [each for each in given.build_network if each not in layers.base.build_network]
        choices = [
            *[Choice("python", given.python or "")] * ("python" in settings),
            *[Choice("pins", "false")] * ("pins" in settings),
            *(Choice("build_network", each) for each in entries if "build_network" in settings),
        ]
        chosen = layers.grants().chosen
        agreed = [each for each in chosen if each.name == "requirements"]
        is_due = layers.distrusts and (agreed or "requirements" in settings)
        if is_due and repository.find(layers.base, distrusted=True) not in agreed:
            return self.ask_for_repository(*choices, needs_file=True)
        if news := [label(each) for each in choices if each not in chosen]:
            lines = ["Build the sandbox's packages with this?", *(f"    {e}" for e in news), _BUILD]
            if not self._agrees(f"build {news[0]}", f"build with {news[0]}", lines):
                return None
        return self._build(*choices)

    def before_code(self, code: str, *, can_ask: bool) -> None:
        """In the sandboxed kernel, so that no repository runs on another Python with no word."""
        layers, box = self._layers, self._box
        layers.check_built()
        if can_ask and layers.is_open and layers.asked_before in (None, code):
            refused, layers.asked_before = _refusals(box), ""
            is_settled = "requirements" in refused or len(refused) >= MAX_REFUSALS
            if not (box.policy.requirements or is_settled) and self._has_requirements():
                self.ask_for_repository(needs_file=True)
                # If no answer came, the same cell asks again.
                layers.asked_before = code
        if not (box.policy.requirements or layers.said_without):
            try:
                if notice := repository.going_without(box, only_python=not layers.is_open):
                    self._tell_notice(notice.worded(parts_of(box).runtime.front_end.wording))
            except (PolicyError, OSError) as error:
                self._tell("not_grantable", str(error))
        layers.said_without = not box.policy.requirements

    def ask_for_key_file(self, inside: str) -> None:
        """``inside`` starts at the project's top. A click is asked too: the code chose the name."""
        path = os.path.join(os.path.realpath(self._box.policy.project or ""), *inside.split("/"))
        why = parts_of(self._box).project.why_left_out(inside)
        lines = [
            "Let the sandbox read this file, which may hold a key, a token or a password?",
            f"    {visible(path)}",
            f"It was kept out{f' ({why})' if why else ''}, and the cell chose its name. The code "
            "could use what is in it, print it and keep a copy, also after you withdraw this.",
            *self._granted_so_far(folder=True),
        ]
        risk = Risk.WIDENS | Risk.EXPOSES
        if self._agrees(f"file {visible(inside)}", f"read {visible(inside)}", lines, risk):
            self._grant(Choice("key_files", path), visible(inside))

    def ask_for_model(self, model: str) -> None:
        lines = [
            "Let the sandbox read this model in your Hugging Face cache?",
            f"    {visible(model)}",
            "The code could read and copy its files, even if the model is private or gated. It "
            "can't change them, and gets neither your token nor your other models.",
            *self._granted_so_far(folder=True),
        ]
        if self._agrees(f"model {model}", f"read the model {visible(model)}", lines):
            self._grant(Choice("models", model), f"the model {visible(model)}")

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
            self._grant(Choice("network", entry), entry)

    def ask_for_packages(self, wanted: str = "") -> None:
        setting = self._layers.base.kernel_packages
        if setting != "auto" or self._has_packages():
            state = "on" if setting else "off"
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
            # It changes no setting, so it takes no turn with a change that waits for this cell.
            self._layers.remembered.edit(lambda g: Grants((*g.chosen, _PACKAGES), g.had_folder))
            self._tell_granted(_PACKAGES, "packages")

    def grant_packages(self, names: str) -> bool:
        """A cell waits at an import, and goes on from there."""
        if self._layers.is_open and not self._has_packages():
            self.ask_for_packages(visible(names))
        return self._has_packages()

    def answers(self) -> list[str]:
        """Return the lines of the status that say what was granted and refused."""
        layers = self._layers
        if not layers.is_open:
            return ["Asking is off in this kernel's settings."]
        notes = layers.notes()
        lines = [f"You granted: {self.listed()}"] if notes or layers.distrusts else []
        lines += [f"Not in force: {label(each)}. {why}" for each, why in notes.items() if why]
        refused = _refusals(self._box) if layers.distrusts else ()
        if refused:
            words = (re.sub("^(host|file|model|build) ", "", key).split()[0] for key in refused)
            lines += [f"You refused: {', '.join(words)}", _how_to_lift(self._box)]
        return lines

    def listed(self) -> str:
        """List the choices, in the words that ``revoke`` takes."""
        words = [
            word_for(each) + f" ({visible(each.value)})" * (each.name in LIMITS)
            for each in self._layers.grants().chosen
        ]
        return ", ".join(words) or "nothing"

    def _agrees(self, key: str, what: str, lines: list[str], risk: Risk = Risk.WIDENS) -> bool:
        if not self._layers.is_open:
            self._tell("not_asked", f"The sandbox asked to {what}. {_ASKING_IS_OFF}")
            return False
        return self._context.agrees(Question(risk, "\n".join(lines), "Allow", what, key))

    def _has_requirements(self) -> bool:
        with contextlib.suppress(PolicyError, OSError):
            return bool(repository.nearest_file(distrusted=True))
        return False

    def _lacking_root(self, quietly: bool) -> str:
        """A project that the kernel's settings or the person's own notebook gave stays as it is."""
        project, layers = self._box.policy.project, self._layers
        is_chosen = Choice("project", project or "") in layers.grants().chosen
        if not layers.distrusts or (project and not is_chosen):
            return ""
        found = folders.projects(distrusted=True)
        if not (found or quietly):
            # It says why not.
            self.ask_for_folder()
        return (
            "" if not found or (project and Path(found[-1]).is_relative_to(project)) else found[-1]
        )

    def _proposal(
        self, root: str, more: tuple[Choice, ...], needs_file: bool
    ) -> tuple[list[str], list[Choice]]:
        layers = self._layers
        policy = layers.base.replace(**layers.lines)
        # Those of the kernel's settings take no yes.
        is_given = layers.distrusts and policy.requirements and not needs_file
        found = None if is_given else repository.find(policy, distrusted=layers.distrusts)
        if not found:
            if needs_file:
                raise PolicyError(
                    "The notebook's repository has no requirements.txt, pyproject.toml or "
                    "environment.yml that a sandbox can use."
                )
            return [], []
        kept = [c for c in layers.grants().chosen if c.name in repository.ENVIRONMENT[1:]]
        choices = [*kept, *more]
        entries = [each.value for each in choices if each.name == "build_network"]
        lines, further = repository.describe(
            policy.replace(
                requirements=found.value,
                project=root or self._box.policy.project,
                build_network=(*policy.build_network, *entries),
                **{each.name: each.value for each in choices if each.name in ("python", "pins")},
            )
        )
        lines += [f"    Also from: {each.value}" for each in more if each.name == "build_network"]
        return lines, [found, *more, *further]

    def _build(self, *choices: Choice) -> None:
        lost = self._layers.build(self._context, *choices).lost
        self._granted += [each.name for each in choices]
        words = " ".join(shlex.quote(word_for(each)) for each in choices)
        if words:
            text = f"Granted, for this notebook. To withdraw it: %sandbox revoke {words}"
            self._tell("granted", text)
        for notice in lost_variables(lost):
            self._tell_notice(notice)

    def _has_packages(self) -> bool:
        return _PACKAGES in self._layers.grants().chosen

    def _grant(self, choice: Choice, what: str) -> None:
        lost = self._layers.choose(self._context, choice).lost
        self._tell_granted(choice, what)
        for notice in lost_variables(lost):
            self._tell(notice.code, notice.text)

    def _granted_so_far(self, *, folder: bool = False, host: bool = False) -> list[str]:
        """The arguments say what is being asked for."""
        self._layers.open()
        policy = self._box.policy
        files = [f"the folder {visible(policy.project)}"] if policy.project else []
        files += [f"the mount {visible(mount.source)}" for mount in policy.mounts]
        files += [f"the key file {visible(path)}" for path in policy.key_files]
        files += [f"the model {model}" for model in policy.models]
        # They come back with their folder.
        waiting = [c for c, why in self._layers.notes().items() if why and c.name == "key_files"]
        files += map(label, waiting if folder else ())
        if self._layers.grants().had_folder and not policy.project:
            files += ["files of yours earlier, of which it may have kept a copy"]
        entries = hosts.entries_of(policy.network)
        network = ["any public host" if entry == hosts.ANY else entry for entry in entries]
        network += ["the engine's network"] * bool(policy.engine_network)
        packages = ["packages"] * (self._has_packages() or policy.kernel_packages is True)
        lines = [f"Already granted: {'; '.join(files + network + packages) or 'nothing'}."]
        return [*lines, _LEAK] if (folder and network) or (host and files) else lines

    def _tell_granted(self, choice: Choice, what: str) -> None:
        self._granted.append(choice.name)
        word = shlex.quote(word_for(choice))
        text = f"Granted, for this notebook: {what}. To withdraw it: %sandbox revoke {word}"
        self._tell("granted", text)

    def _tell(self, code: str, text: str) -> None:
        self._tell_notice(Notice(code, text))

    def _tell_notice(self, notice: Notice) -> None:
        self._notices.append(notice)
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
        if question.risk is Risk.LOSES:
            # It is about no access, so a no is not held against the code.
            return self._put is None or bool(self._put(question))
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
        # One whose first build has failed has no record yet.
        if (store := parts_of(self._box).runtime.store).folder.exists():
            store.write(Refusals(refused))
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


def can_ask_for(box: Sandbox, host: str, port: int) -> bool:
    """Whether it is public, and not yet allowed."""
    return not is_allowed(box, host, port) and is_public_host(hosts.authority(host, port))


def refused_hosts(box: Sandbox) -> set[str]:
    return {key.removeprefix("host ") for key in _refusals(box) if key.startswith("host ")}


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


def word_for(choice: Choice) -> str:
    """Return what ``revoke`` calls it."""
    if choice.name == "mounts":
        return visible(mount_word(choice.target))
    if choice.name in ("network", "key_files", "models", "build_network"):
        return visible(choice.value)
    return choice.name.removeprefix("kernel_")


def mount_word(target: str) -> str:
    """Its path from /workspace, unless ``revoke`` would take that for something else."""
    inside = target.removeprefix(f"{WORKSPACE}/")
    return (
        target
        if inside in ("project", "packages", *LIMITS, *repository.ENVIRONMENT) or inside[:1] == "-"
        else inside
    )


def _refusals(box: Sandbox) -> tuple[str, ...]:
    return (parts_of(box).runtime.store.read(Refusals) or Refusals()).refused


def _how_to_lift(box: Sandbox) -> str:
    """No line of a cell does it, or code could nag."""
    path = parts_of(box).runtime.store.folder / Refusals.FILE
    return f"To change your mind, run this in a terminal:\nrm {shlex.quote(str(path))}"
