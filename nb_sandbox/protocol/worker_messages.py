"""Every message between the host and the Python worker.

They travel as the data of a ``UseWorker`` channel, each after its length, and the supervisor never
reads them. The host sends one request. The worker may then send output and questions, and ends with
the reply that the request's docstring names, or with ``Raised``. A message that has a ``size`` is
followed by that many bytes.
"""

from __future__ import annotations

from .schema import (
    Message,
    boolean,
    bundle,
    choice,
    exact,
    excerpt,
    integer,
    label,
    line,
    mapping,
    nested,
    optional,
    paragraphs,
    sequence,
    unchecked,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping, Sequence

MAX_MESSAGE = 32 << 20
MAX_TEXT = 200_000
MAX_MATCHES = 2000
MAX_LISTED = 500
MAX_EXCERPT = 600
"""How much of a value the worker sends. The host shows less, once it has masked that."""
PAGE_ROWS, PAGE_COLUMNS = 100, 20
SORT_BEAT = 0.05
"""Seconds between two of ``StillSorting``."""
MAX_SAVED = 1_000_000
CRASHES = "unpickling it crashes Python"
"""The reason that a checkpoint stores for a variable which a load must leave alone."""
PAGE = "application/vnd.nb-sandbox.page.v1+json"
"""A display's form for ``html`` that has script. With ``library``, other pages load it."""


# Cells


class RunCell(Message):
    """Replies with ``Finished``. ``tools`` has the docstring of each function of the host's."""

    code: str = unchecked()
    tools: Mapping[str, str] = unchecked()
    count: int = integer(default=0)
    """Its number in the notebook. With 0, it follows the last one."""
    lines_above: int = integer(default=0)
    """Those that the editor has above the code, such as ``%%sandbox``. Line numbers count them."""


class Finished(Message):
    pass


class Raised(Message):
    name: str = line(100)
    message: str = paragraphs(MAX_TEXT)
    traceback: str = paragraphs(2 * MAX_TEXT)
    exit_status: int = integer(1, 255)
    built_ins: Sequence[str] = sequence(label(100), 20, default=())
    """The built-in classes that it is an instance of, the nearest first."""
    behind_task: bool = boolean(default=False)
    """The request never began, because a task had Python until the interrupt stopped it."""


class WorkerQuestion(Message):
    """With an ``id``, the worker waits for the ``Answer`` that has it."""

    id: int | None = optional(integer(), default=None)


class Display(WorkerQuestion):
    kind: str = choice("value", "display", "update")
    data: Any = bundle()
    metadata: Any = unchecked(default=None)
    display_id: str | None = optional(label(100), default=None)


class ClearOutput(WorkerQuestion):
    wait: bool = boolean()


class Remark(WorkerQuestion):
    """During ``RunCell``: where the cell differs from a plain kernel's. The host has the words."""

    code: str = choice("late_output", "late_output_cut", "early_exit", "threads_left", "next_input")
    subject: str = line(200, default="")


class Prompt(WorkerQuestion):
    text: str = paragraphs(10_000)
    password: bool = boolean()


class ToolCall(WorkerQuestion):
    """The value that follows is ``[args, kwargs]``."""

    name: str = label(100)
    size: int = integer()


class Answer(Message):
    """``text`` is for a prompt. A tool gives a value, or an ``error``: a name and a message."""

    id: int = integer()
    text: str | None = unchecked(default=None)
    error: Sequence[str] | None = unchecked(default=None)
    size: int = integer(default=0)


# Help


class Complete(Message):
    """Replies with ``Completions``."""

    code: str = unchecked()
    cursor: int = integer()


class Completion(Message):
    text: str = line()
    kind: str = label(40)


class Completions(Message):
    """A match replaces the code from ``start`` to the cursor."""

    matches: Sequence[Completion] = sequence(nested(Completion), MAX_MATCHES)
    start: int = integer()


class Inspect(Message):
    """Replies with ``Help``."""

    code: str = unchecked()
    cursor: int = integer()
    detail: int = unchecked()


class Help(Message):
    text: str = paragraphs(MAX_TEXT)


# Variables


class PutVariable(Message):
    """Replies with ``Finished`` or ``ValueRefused``."""

    name: str = unchecked()
    size: int = integer()


class GetVariable(Message):
    """Sends a ``Value``, and replies with ``Finished``; or with one of the three below."""

    name: str = unchecked()
    limit: int = integer()


class Value(Message):
    size: int = integer()


class ValueRefused(Message):
    reason: str = line(1000)


class NoSuchVariable(Message):
    known: Sequence[str] = sequence(line(100), MAX_LISTED)


class TooLarge(Message):
    needed: int = integer()


class ListVariables(Message):
    """Replies with ``VariableList``."""


class Variable(Message):
    name: str = line(80)
    type_name: str = line(80)
    summary: str = excerpt(120)
    is_table: bool = boolean(default=False)


class VariableList(Message):
    variables: Sequence[Variable] = sequence(nested(Variable), MAX_LISTED)
    total: int = integer(default=0)


class ReadPage(Message):
    """Replies with ``TablePage``, ``SortRefused``, or ``NoSuchVariable`` if it is no table."""

    name: str = unchecked()
    row: int = integer()
    column: int = integer()
    sort: int | None = unchecked(default=None)
    """The column to sort by. The levels of the index count back from -1."""
    descending: bool = boolean(default=False)
    free_memory: int | None = unchecked(default=None)


class StillSorting(WorkerQuestion):
    """The answer has an empty text if the sort may go on, and else none."""


class SortRefused(Message):
    reason: str = excerpt(300)


class PageColumn(Message):
    name: str = excerpt(120)
    dtype: str = excerpt(60)
    is_number: bool = boolean()
    cells: Sequence[str] = sequence(excerpt(300), PAGE_ROWS, default=())


class TablePage(Message):
    """``rows`` and ``columns`` are those of the whole table."""

    rows: int = integer(maximum=(1 << 63) - 1)
    columns: int = integer(maximum=(1 << 63) - 1)
    index: Sequence[PageColumn] = sequence(nested(PageColumn), PAGE_COLUMNS)
    body: Sequence[PageColumn] = sequence(nested(PageColumn), PAGE_COLUMNS)


# Checkpoints


class SaveVariables(Message):
    """Sends the stream in ``SavedData``, and replies with ``Saved``."""

    seconds: float = unchecked()
    """For each variable."""


class SavedData(Message):
    size: int = integer()


class Saved(Message):
    variables: Sequence[str] = sequence(label(1000), MAX_SAVED)
    skipped: Mapping[str, str] = mapping(label(), line(), MAX_SAVED)
    with_copies: Sequence[str] = sequence(label(), MAX_SAVED)
    """Those that were saved with copies of what they share with earlier ones."""
    largest_pickle: int = integer(default=0)
    """Its bytes, without those of arrays. A load holds them beside the value that they make."""


class ListUnsaved(Message):
    """Replies with ``Unsaved``."""


class Unsaved(Message):
    """What no save can hold."""

    running: Sequence[str] = sequence(line(100), MAX_LISTED)
    """The threads, tasks and forks that are at work."""
    modules: Sequence[str] = sequence(line(100), MAX_LISTED)
    """The user's own, which a load imports afresh."""
    assigned: Sequence[str] = sequence(line(100), MAX_LISTED)
    """The names in modules that cells assign to, such as ``cfg.RATE``."""


class LoadVariables(Message):
    """The stream follows, in counted pieces that end with an empty one. Replies ``Loaded``."""

    omit: Sequence[str] = unchecked()
    elsewhere: bool = boolean(default=False)
    """Another sandbox saved them, whose random numbers this one must not repeat."""


class Loaded(Message):
    skipped: Mapping[str, str] = mapping(label(), line(), MAX_SAVED)


# Proxies


class DropObjects(Message):
    """Replies with ``Finished``.

    The host numbers the object of each proxy, and never uses a number twice. So no answer can name
    an object, and a worker that is new, or from the past, can only lack one.
    """

    numbers: Sequence[int] = unchecked(default=())
    all_but: Sequence[int] | None = unchecked(default=None)
    """Every other object goes too, up to the highest of these numbers."""


class UseObject(DropObjects):
    """After the drops, do ``action`` with the list of arguments that follows.

    If the result is data, it sends a ``Value`` and replies with ``Finished`` or ``TooLarge``. If
    not, it keeps it and replies with ``Kept``, or with ``ValueRefused`` if ``keep_as`` is 0. It may
    also reply with ``Gone``, ``NoSuchVariable`` or, for ``next``, ``Exhausted``.
    """

    action: str = unchecked()
    size: int = integer()
    keep_as: int = integer()
    limit: int = integer()


class Kept(Message):
    type_name: str = line(80)
    is_callable: bool = boolean()
    has_length: bool = boolean()
    has_items: bool = boolean()
    is_iterable: bool = boolean()
    is_iterator: bool = boolean()
    is_array: bool = boolean()


class Gone(Message):
    """The arguments refer to an object that this worker doesn't have."""

    number: int = integer()


class Exhausted(Message):
    pass


# Modules that the sandbox lacks. All that the worker says of them is a claim.

MAX_NAMES = 5000


class MissingModule(WorkerQuestion):
    """The answer has an empty text if the import is worth trying again, and else none."""

    name: str = exact(200)
    imported: Sequence[str] = sequence(exact(100), MAX_NAMES)


class FailedWithout(Message):
    """The cell failed, and it seems to be for want of these modules, which it never asked for."""

    names: Sequence[str] = sequence(exact(200), 5)


REQUESTS = (
    RunCell,
    Complete,
    Inspect,
    PutVariable,
    GetVariable,
    ListVariables,
    ReadPage,
    SaveVariables,
    ListUnsaved,
    LoadVariables,
    DropObjects,
    UseObject,
)
