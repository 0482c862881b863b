"""What each request of a view means: a command of the table, and its response as JSON."""

from __future__ import annotations

import base64
import os
import posixpath
import re
import tempfile
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import IO, Any

from ...api.sandbox import Sandbox
from ...config import served
from ...config.flags import FlagError
from ...config.mounts import notebook_folder
from ...control import (
    choices,
    files,
    interpreter,
    jobs,
    lifecycle,
    log,
    offers,
    saves,
    settings,
    views,
)
from ...control.cells import parser
from ...control.commands import Context, Question, Response, Speaker, with_warnings
from ...control.overview import Json, line
from ...displays.text import as_terminal_shows
from ...errors import BuildError, SandboxError
from ...notices import ChangeOption, ChangeSetting
from ...system.cancellation import Scope
from ...system.names import Spellings, objection
from .host import CLICK, CellRun, PanelHost, key_of
from .tail import MAX_TAIL, OutputTail

PIECE = 1 << 20

_TIME_LIMIT = re.compile(r"\s(?:-t|--timeout)[\s=]*(\S+)")


class NeedsAnswer(Exception):
    """The view puts this to the person, and sends the request again if they agree."""

    def __init__(self, question: Question) -> None:
        super().__init__(question.text)
        self.question = question


class PanelTask:
    """One request, on its own thread. The watcher reads ``progress``; Stop cancels ``scope``."""

    def __init__(self, host: PanelHost, context: Context, agreed: Sequence[str]) -> None:
        self.host, self.box, self._agreed = host, context.box, agreed
        self.scope = Scope()
        self.progress: Callable[[], object] = lambda: None
        self.context = replace(
            context, speaker=Speaker.CLICK, ask=self._ask, on_progress=self.count
        )

    def count(self, done: int, total: int) -> None:
        self.progress = lambda: {"done": done, "total": total}

    def _ask(self, question: Question) -> bool:
        """A yes counts only for the very words that it was given to."""
        if question.text not in self._agreed:
            raise NeedsAnswer(question)
        return True


def said(response: Response[Any], *, warning: bool = False) -> Json:
    text = "\n".join(filter(None, [response.text, *map(str, response.notices)]))
    return {"text": text, "warning": warning or bool(response.notices)}


def lines_of(box: Sandbox, text: str) -> str:
    return "\n".join(line(box, each, 600) for each in text.split("\n")[:40])


@contextmanager
def _building(task: PanelTask, box: Sandbox, cell: CellRun | None = None) -> Iterator[None]:
    """Every page shows how it goes. The ways on from a failure come under its ``cell``, if any."""
    earlier = task.host.cells.get(CLICK)
    run = task.host.cells[CLICK] = CellRun(weakref.ref(box), scope=task.scope)
    task.host.events.publish("calls")
    try:
        yield
    except NeedsAnswer:
        # The request comes again, and may be for one of its offers.
        task.host.cells[CLICK] = earlier or run
        raise
    except BuildError as error:
        task.host.offer_ways_on(cell or run, box, error)
        run.failure = "" if cell else lines_of(box, str(error))
        raise
    finally:
        run.is_running = False
        task.host.events.publish("history")


# The whole sandbox


def open_files(task: PanelTask) -> Json:
    with task.host.between_cells(wait=True):
        start = partial(files.open_files, task.context, task.host.only_for_files)
        return said(with_warnings(task.context, start))


def start(task: PanelTask) -> Json:
    task.host.only_for_files.close()
    return said(settings.start(task.context))


def restart(task: PanelTask) -> Json:
    _spare_a_save(task)
    return said(lifecycle.restart(task.context))


def reset(task: PanelTask) -> Json:
    _spare_a_save(task)
    response = lifecycle.reset(task.context)
    task.host.from_before.discard(key_of(task.box))
    return said(response)


def _spare_a_save(task: PanelTask) -> None:
    if task.box in task.host.saving:
        raise SandboxError(
            "Nothing was done, because a Save has not finished, and would lose its variables. "
            "Wait for it, or end it with Stop."
        )


def resume(task: PanelTask) -> Json:
    with task.host.between_cells():
        task.host.only_for_files.close()
        return said(lifecycle.resume(task.context))


def undo(task: PanelTask, shown: str | None = None) -> Json:
    with task.host.between_cells():
        response = lifecycle.undo(task.context, shown=shown)
    return said(response, warning=bool(response.value.lost))


def variables(task: PanelTask) -> Json:
    found = interpreter.variables(task.context, wait=True).value
    if found is None:
        return {"busy": True}
    rows = [[v.name, v.type_name, v.summary, v.is_table] for v in found.variables]
    return {"rows": rows, "total": max(found.total, len(rows))}


def page(task: PanelTask, **wanted: Any) -> Json:
    return interpreter.page(task.context, **wanted).value


def checkpoints(task: PanelTask) -> list[Json]:
    return [
        {"label": c.label, "created": c.created, "size": c.size, "variables": len(c.variables)}
        for c in reversed(saves.checkpoints(task.context).value)
    ]


def save(task: PanelTask, label: str) -> Json:
    task.host.saving.append(task.box)
    try:
        return said(saves.save(task.context, label.strip() or time.strftime("%Y%m%d-%H%M%S")))
    finally:
        task.host.saving.remove(task.box)


def load(task: PanelTask, label: str) -> Json:
    _spare_a_save(task)
    with task.host.between_cells():
        task.host.only_for_files.close()
        return said(saves.load(task.context, label))


def run(task: PanelTask, code: str, language: str) -> Json:
    task.host.only_for_files.close()
    tail = OutputTail()
    task.progress = tail.shown
    call = task.box.shell if language == "bash" else task.box.run
    tail.end(call(code, on_output=tail.take))
    return tail.shown()


# Settings


def choose(task: PanelTask, name: str, value: str) -> Json:
    if name == "requirements":
        with task.host.between_cells(wait=True), _building(task, task.box):
            return _granted(choices.choose(task.context, name, value))
    with nullcontext() if choices.is_live(name) else task.host.between_cells(wait=True):
        return said(choices.choose(task.context, name, value))


def allow_blocked(task: PanelTask, host: str) -> Json:
    return _granted(choices.allow_blocked(task.context, host))


def withdraw(task: PanelTask, name: str, value: str) -> Json:
    with nullcontext() if choices.is_live(name) else task.host.between_cells(wait=True):
        return said(choices.withdraw(task.context, name, value))


# The buttons of cells


def more_time(task: PanelTask, cell: str, call: int, seconds: float) -> Json:
    run = task.host.cells.get(cell)
    box = run.box() if run and run.is_running else None
    if box is None:
        raise SandboxError("That cell has ended, so it got no more time.")
    context = replace(task.host.context_of(box), speaker=Speaker.CLICK)
    return said(choices.more_time(context, call, seconds))


def take_offer(task: PanelTask, cell: str, key: str, header: str = "") -> Json:
    """``header`` is the cell's ``%%sandbox`` line as it is now. The reply has what it should be."""
    with task.host.between_cells():
        run = task.host.cells.get(cell)
        box = run.box() if run else None
        offer = next((each for each in run.offers if each.key == key), None) if run else None
        if not (run and box and offer and offer.stands(box)):
            raise SandboxError("This button is out of date. Run the cell again.")
        text = ""
        if run.allow_longer and isinstance(offer.fix, ChangeOption):
            if run.allow_longer(offer.fix.value):
                header = _with_longer_limit(header, offer.fix.value)
        else:
            context = replace(task.host.context_of(box), ask=task.context.ask)
            with _building(task, box, run if cell != CLICK else None):
                response = offer.take(context)
            text = said(replace(response, text="") if offer.reruns else response)["text"]
        run.offers = [each for each in run.offers if each is not offer]
    return {"text": text, "warning": False, "header": header}


def show_scripts(task: PanelTask, cell: str) -> Json:
    """The person has clicked Show it on a live output of this cell."""
    run = task.host.cells.get(cell)
    box = (run.box() if run else None) or task.host.own_sandbox()
    context = replace(task.host.context_of(box), speaker=Speaker.CLICK)
    return said(choices.choose(context, "interactive_html", "true"))


def _with_longer_limit(header: str, seconds: int) -> str:
    """Change only the number, and only where the line has a shorter limit of its own."""

    def read(text: str) -> parser.Header:
        return parser.parse_header((parser.split(text) or ("",))[0])

    now = read(header)
    for found in _TIME_LIMIT.finditer(header) if 0 < (now.timeout or 0) < seconds else ():
        edited = f"{header[: found.start(1)]}{seconds}{header[found.end(1) :]}"
        # A folder's name or the comment may look like the flag.
        with suppress(FlagError):
            if read(edited) == replace(now, timeout=seconds):
                return edited
    return header


def use_folder(task: PanelTask) -> Json:
    """In the sandboxed kernel, this is the one question about the notebook's repository."""
    offer = offers.offer(task.host.context_of(task.box), ChangeSetting("project", "."))
    if offer is None:
        raise SandboxError("This sandbox's settings can't be changed from here.")
    with task.host.between_cells(), _building(task, task.box):
        return _granted(offer.take(task.context))


def _granted(response: Response[Any]) -> Json:
    return said(response) | {"warning": any(each.code != "granted" for each in response.notices)}


def answer(task: PanelTask, cell: str, key: str, agrees: bool) -> None:
    run = task.host.cells.get(cell)
    question = run.question if run else None
    if question is None or question.key != key:
        raise SandboxError("That question is no longer open.")
    question.answer = agrees is True


# Changes


def changes_mark(task: PanelTask) -> str:
    return views.changes_mark(task.context).value


def changes(task: PanelTask, chosen: str) -> Json:
    """A look from elsewhere is no review for the sandbox's own program, or for a terminal."""
    return views.list_changes(task.context, chosen, not task.context.elsewhere).value


def _settle(applies: bool, task: PanelTask, chosen: str, digest: str) -> Json:
    with nullcontext() if task.context.elsewhere else task.host.between_cells():
        response = views.settle_change(task.context, applies, chosen, digest)
    return {"text": said(response)["text"], "warning": response.value}


apply, discard = partial(_settle, True), partial(_settle, False)


# Calls and jobs


def call(task: PanelTask, number: int) -> Json:
    return log.call(task.context, number).value


def job_output(task: PanelTask, number: int) -> str:
    return as_terminal_shows(jobs.logs(task.context, number, MAX_TAIL).value)


def send_to_job(task: PanelTask, number: int, text: str) -> Json:
    return said(jobs.send(task.context, number, f"{text}\n"))


def kill_job(task: PanelTask, number: int) -> Json:
    return said(jobs.kill(task.context, number))


# Files


def folder(task: PanelTask, path: str) -> Json:
    return views.folder(task.context, path).value


def file(task: PanelTask, path: str) -> Json:
    return views.file(task.context, path).value


def download(task: PanelTask, path: str) -> Json:
    box, source = task.box, views.from_hex(path)
    name = posixpath.basename(source)
    if name in ("", ".", ".."):
        raise SandboxError("Choose a file, or a folder below this one.")
    if why := objection(name):
        raise SandboxError(f"Can't download {line(box, name)}: {why}. Rename it in the sandbox.")
    target = os.path.join(notebook_folder(), name)
    served.check_folder(target)
    if Spellings().is_alias(target):
        raise SandboxError(
            f"This disk takes {line(box, name)} for another file beside the notebook. Rename one."
        )
    return said(files.download(task.context, source, target, os.path.lexists(target)))


class Uploads:
    """Owns the files on their way in. Each waits, unnamed, on the host's disk until it is whole.

    So a slow or lost page never holds up the sandbox, or leaves half a file in it.
    """

    def __init__(self) -> None:
        self._spools: dict[str, tuple[str, IO[bytes]]] = {}

    def begin_upload(self, task: PanelTask, folder: str, name: str, size: int) -> str:
        path = posixpath.join(views.from_hex(folder), posixpath.basename(name))
        files.prepare_write(task.context, path, size)
        key = os.urandom(8).hex()
        # Not in the system's folder for temporary files, which may be memory.
        spool = tempfile.TemporaryFile(dir=task.box.policy.state_dir)  # noqa: SIM115
        self._spools[key] = path, spool
        return key

    def add_to_upload(self, task: PanelTask, key: str, data: str) -> None:
        self._spools[key][1].write(base64.b64decode(data))

    def end_upload(self, task: PanelTask, key: str, keep: bool) -> Json:
        path, spool = self._spools.pop(key)
        total = spool.tell()

        def pieces() -> Iterator[bytes]:
            spool.seek(0)
            while piece := spool.read(PIECE):
                task.count(spool.tell(), total)
                yield piece

        with spool:
            return said(
                files.write(task.context, path, pieces()) if keep else Response(0, "Stopped.")
            )

    def close(self) -> None:
        while self._spools:
            self._spools.popitem()[1][1].close()
