"""Fuzzes all that the host does with a guest's frames, from the decoder to a ``Result``.

python -m tests.fuzz.link -max_total_time=600
"""

import contextlib
import json
import queue
import sys

with (
    __import__("atheris").instrument_imports(include=["nb_sandbox"])
    if __name__ == "__main__"
    else contextlib.nullcontext()
):
    from nb_sandbox import SandboxError, SandboxPolicy
    from nb_sandbox.api.status import Status, _with_usage
    from nb_sandbox.api.undo import _undo_on
    from nb_sandbox.client import files, variables
    from nb_sandbox.client.backlog import Backlog
    from nb_sandbox.client.call import ON_INSTALL
    from nb_sandbox.client.client import Client
    from nb_sandbox.client.jobs import JobStream
    from nb_sandbox.client.masks import Masks
    from nb_sandbox.engines import PROTECTIONS, Container, Ending, Protection
    from nb_sandbox.notices import Wording
    from nb_sandbox.packages.guest import give
    from nb_sandbox.packages.plan import is_satisfied
    from nb_sandbox.packages.wanted import Origin, Wanted
    from nb_sandbox.protocol import job_messages as j
    from nb_sandbox.protocol import messages as m
    from nb_sandbox.protocol import project_messages as p
    from nb_sandbox.protocol import turn_messages as t
    from nb_sandbox.protocol import wire
    from nb_sandbox.protocol import worker_messages as w
    from nb_sandbox.protocol.widget_messages import WidgetChange, WidgetsLive
    from nb_sandbox.runtime.history import History
    from nb_sandbox.system.events import Events

POLICY = SandboxPolicy(max_output="1k", max_value="1m")
SECRET = "s3cr<e>t"
SECRETS = [{}, {"A": SECRET}, {"A": SECRET, "B": "plain", "C": "message", "D": "type"}]
"""The last has words that the protocol itself is written in."""
TEXT = f"a {SECRET} b"
RESTORED = {"notes": [TEXT], "why_rescue": TEXT, "lost": {TEXT: TEXT}}
DEATH = m.WorkerDied(status=-9, out_of_memory=True, recovered=True, why_no_standby=TEXT, **RESTORED)
COLUMN = w.PageColumn(name=TEXT, dtype=TEXT, is_number=False, cells=[TEXT])
PAGE = w.ReadPage(name="x", row=0, column=0, sort=0)
TALK = [
    w.Display(id=1, kind="display", data={"text/plain": TEXT, "text/html": TEXT}, display_id="d"),
    w.Display(kind="value", data={"text/plain": TEXT, "application/json": {TEXT: [TEXT]}}),
    w.ClearOutput(id=2, wait=True),
    w.Prompt(id=3, text=TEXT, password=False),
    w.ToolCall(id=4, name="f", size=0),
    w.Value(size=0),
    w.Finished(),
    w.Raised(name=TEXT, message=TEXT, traceback=TEXT, exit_status=1),
    w.VariableList(variables=[w.Variable(name=TEXT, type_name=TEXT, summary=TEXT)]),
    w.StillSorting(id=6),
    w.SortRefused(reason=TEXT),
    w.TablePage(rows=1, columns=1, index=[COLUMN], body=[COLUMN]),
    w.Completions(matches=[w.Completion(text=TEXT, kind="k")], start=0),
    w.Help(text=TEXT),
    w.NoSuchVariable(known=[TEXT]),
    w.ValueRefused(reason=TEXT),
    w.TooLarge(needed=1),
    WidgetChange(id=5, widget="a", model="HTMLModel", state={"value": TEXT}),
    WidgetsLive(),
]
NEWS = [
    DEATH,
    m.Size(size=1),
    m.WorkerStarted(),
    m.Restoring(),
    m.InstallAsked(tool="pip", words=["a>=1", "-e", "./b", "c @ https://d.example/e"], cwd="/"),
    j.JobStarted(),
    j.OutputDropped(size=1),
    j.JobExited(status=-9),
    *(
        m.SessionReport(cwd="/", notices=[m.GuestNotice(code=code, subject=TEXT, detail=TEXT)])
        for code in ("cwd_gone", "no_standby", "too_much_data", "unpicklable", "turn_lost")
    ),
]
ENDINGS = [
    m.CallEnded(status=0, left_jobs=True),
    m.CallEnded(status=1, stopped="timeout", out_of_memory=True),
    m.CallEnded(died=DEATH),
    m.CallEnded(not_started="ENOENT"),
]
UNDOINGS = [
    m.CallEnded(undo=m.UndoReport(cells=[2, 1], depth=1, limit="depth", jobs=True, **RESTORED)),
    m.CallEnded(undo=m.UndoReport(depth=1, limit="memory")),
    m.CallEnded(undo=m.UndoReport(depth=0, limit="failed"), died=DEATH),
]
FAILURES = [m.OSFailure(errno="ENOENT", filename=TEXT), m.Failed(reason=TEXT)]
USAGE = m.Usage(
    **dict.fromkeys(("memory", "cpu_milliseconds", "processes"), 1),
    cwd=TEXT,
    env={TEXT: TEXT},
    has_worker=True,
    has_standby=False,
    why_no_standby=TEXT,
    why_rescue=TEXT,
)
FOLDER = m.Folder(path="/", entries=[m.FolderEntry(name="a", is_folder=True, size=1)], total=1)
STATUS = Status(name=None, state="idle", policy=POLICY)
LEFT = j.LeftJobs(jobs=[j.LeftJob(key=1, command=TEXT, has_written=True)])
TRANSIENTS = j.Transients(commands=[TEXT], command_count=1, files=[TEXT], file_count=1)
PLAN = t.RollbackPlan(
    variables="gone", why_gone=TEXT, writing=["a"], reading=["b"], transients=TRANSIENTS
)
PORT = j.PortState(is_listening=True)
HOME = m.HomeReady(python="python")
INSTALLED = m.Installed(
    **dict.fromkeys(("minor", "micro"), 8),
    **dict.fromkeys(("machine", "prefix", "site"), TEXT),
    musl=False,
    packages={"a": ["1.0", "b[c]>=1; python_version < '3.9'"], "b": ["2", "a; extra == 'c'"]},
    conda={"a": "1"},
)


def follow_job(client, see):
    stream = JobStream(client, j.StartJob(code="x"), lambda: None)
    assert stream.wait_until(lambda: stream.is_over, 30)
    assert stream.returncode is not None
    see(stream.latest(5), stream.read(), stream.returncode)
    stream.wait_for_start()


def answer_installs(client, see):
    def answer(call, request):
        wanted = Wanted()
        with contextlib.suppress(SandboxError):
            wanted.add_words(request.words, Origin(request.cwd or "/"), conda=request.tool != "pip")
        see(wanted.shown)
        return m.InstallAnswered()

    token = ON_INSTALL.set(answer)
    try:
        return vars(client.run_process(m.RunShell(code=""), "x", 0))
    finally:
        ON_INSTALL.reset(token)


def compare_packages(client, see):
    wanted = Wanted()
    wanted.add_words(["a[c]"], Origin("/"))
    wanted.add_conda("a=1", Origin("/"))
    return is_satisfied(wanted, client.request(m.GetUsage(), m.Installed))


CALLS = [
    (answer_installs, ENDINGS),
    (compare_packages, [INSTALLED]),
    (lambda client, _: give(client, None), [HOME]),
    (follow_job, [m.Done()]),
    (lambda client, _: client.request(j.ListLeftJobs(), j.LeftJobs), [LEFT]),
    (lambda client, _: client.request(j.ListTransients(), j.Transients), [TRANSIENTS]),
    (
        lambda client, _: client.request(p.ListOpenPaths(), p.OpenPaths),
        [p.OpenPaths(reading=["a"], writing=["b"])],
    ),
    (lambda client, _: client.request(j.CheckPort(port=1), j.PortState), [PORT]),
    (
        lambda client, see: vars(
            client.run_cell("x", 0, on_output=see, on_input=see, tools={"f": print})
        ),
        ENDINGS,
    ),
    (
        lambda client, see: vars(client.run_process(m.RunShell(code=""), "x", 0, [b"x"], see)),
        ENDINGS,
    ),
    (lambda client, _: variables.get(client, "x"), ENDINGS),
    (lambda client, _: variables.summarize(client), ENDINGS),
    (lambda client, _: variables.read_page(client, PAGE, bool), ENDINGS),
    (lambda client, _: variables.complete(client, "x", 1), ENDINGS),
    (lambda client, _: variables.inspect(client, "x", 1, 0), ENDINGS),
    (lambda client, _: files.read(client, "x"), [m.Done()]),
    (lambda client, _: files.list_folder(client, "x"), [FOLDER]),
    (
        lambda client, _: vars(_with_usage(STATUS, client, client.request(m.GetUsage(), m.Usage))),
        [USAGE],
    ),
    (
        lambda client, _: client.request(m.GetNeeds(disk=True, pids=8), m.Needs),
        [m.Needs(memory=1, pids=1, disk=1, takes_pids=True)],
    ),
    (lambda client, _: vars(_undo_on(client, 2, History(Events(), None))), UNDOINGS),
    (lambda client, _: client.request(t.BeginTurn(), t.Pinned), [t.Pinned(is_held=True)]),
    (lambda client, _: client.request(t.SavePinned(), m.Restored), [m.Restored(**RESTORED)]),
    (
        lambda client, _: client.request(
            t.PlanRollback(paths=[], has_checkpoint=False), t.RollbackPlan
        ),
        [PLAN],
    ),
    (lambda client, _: client.restore_variables(t.CommitRollback()), UNDOINGS),
]
SAMPLES = [*TALK, *NEWS, *ENDINGS, *UNDOINGS, *FAILURES, USAGE, FOLDER, LEFT, PORT, HOME, INSTALLED]
WORDS = sorted({word for each in SAMPLES for word in (type(each).__name__, *each.fields)})
ATOMS = [None, True, False, 0, 1, 2, -9, 137, 1 << 70, 1.5, float("nan"), "", "\ud800\x1b]", [], {}]


class Replay(Container):
    """Answers the first request with fixed bytes, and ends."""

    id = "replay"
    protections = dict.fromkeys(PROTECTIONS, Protection(True, ""))

    def __init__(self, answer):
        self._answer, self._sent, self._stream = answer, 0, queue.SimpleQueue()

    def send(self, data):
        self._sent += 1
        if self._sent == 2:
            self._stream.put(self._answer)
            self._stream.put(b"")

    def receive(self):
        return self._stream.get()

    def kill(self):
        self._stream.put(b"")

    def explain(self):
        return Ending("")

    def disown(self):
        pass


def _bent(value, pick):
    """`value` with here and there a part swapped for something of another type."""
    if pick(24) == 1:
        return [*ATOMS, *WORDS][pick(len(ATOMS) + len(WORDS))]
    if isinstance(value, dict):
        extra = {WORDS[pick(len(WORDS))]: ATOMS[pick(len(ATOMS))]} if pick(8) == 1 else {}
        return {name: _bent(part, pick) for name, part in value.items()} | extra
    return [_bent(part, pick) for part in value] if isinstance(value, list) else value


def _frame(channel, kind, payload):
    return wire.frame_header(channel, kind, len(payload)) + payload


def check(data):
    """Whatever arrives, the call returns or raises a documented error, and shows no secret.

    Returns all that the caller was given.
    """
    rest = iter(data)

    def pick(count):
        return next(rest, 0) % count

    def raw():
        return bytes(pick(256) for _ in range(pick(24)))

    def bent(options):
        return json.dumps(_bent(json.loads(options[pick(len(options))].encode()), pick)).encode()

    (call, replies), secrets = CALLS[pick(len(CALLS))], SECRETS[pick(len(SECRETS))]
    stream = b""
    for _ in range(pick(6)):
        step = pick(9)
        if step < 4 and call is not follow_job:
            payload = bent(TALK)
            stream += _frame(1, wire.DATA, wire.COUNT.pack(len(payload)) + payload)
        elif step <= 4:
            stream += _frame(1, wire.MESSAGE, bent(NEWS))
        elif step == 5:
            cut, text = pick(len(TEXT)), TEXT.encode()
            kind = wire.DATA if call is follow_job else wire.STDOUT
            stream += _frame(1, kind, text[:cut]) + _frame(1, kind, text[cut:])
        else:
            stream += raw() if step == 6 else _frame(pick(3), pick(10), raw())
    stream += _frame(1, wire.CLOSE, bent([*replies, *replies, *FAILURES]))
    client = Client(Replay(stream), POLICY, Wording(), Backlog(), Events())
    client.masks, seen = Masks(secrets), []
    try:
        seen.append(call(client, lambda *given: seen.append(given)))
    except (SandboxError, OSError) as error:
        seen.append(str(error))
    finally:
        client.close()
    # The bytes of a file are the caller's to read, and so aren't masked.
    shown = repr([each for each in seen if not isinstance(each, bytes)])
    assert not secrets or SECRET not in shown, shown
    return shown


if __name__ == "__main__":
    import atheris

    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
