"""Where a sandbox differs from ipykernel, under the names that docs/differences.md gives.

These cells run after those of cells.txt, in the same session.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    code: str
    shows: str
    """In the sandbox's outputs or notices."""
    status: str = "ok"
    before: str = ""
    """A cell to run first."""
    answers: tuple = ()
    ways: tuple = ("magic", "kernel")


_LATE = "async def late(): await asyncio.sleep(0); print('late')\nt = asyncio.create_task(late())"
_JOB = "job = subprocess.Popen('read x; echo $x', shell=True, stdin=subprocess.PIPE)"
_STOP = "t = asyncio.create_task(answer(1, 60)); signal.raise_signal(signal.SIGINT)"
_RUN = "open('fails.py', 'w').write('raise SystemExit(2)')\n%run fails.py"
_RICH = "from IPython.display import Javascript, Markdown"

DIFFERENCES = {
    "Exiting": [Case("print('done'); sys.exit(0)", "done")],
    "The event loop": [
        Case("asyncio.run(answer(55))", "55"),
        Case("asyncio.current_task().done()", "no running event loop", "error"),
    ],
    "Late output": [Case("t.done()", "late\\n", before=_LATE)],
    "Background processes": [Case("job.communicate(b'word');", "%sandbox logs 1", before=_JOB)],
    "Stopping": [Case("t.cancelled()", "True", before=_STOP)],
    "Commands": [Case("!test -t 1 || echo no >&2", "'stderr', 'no"), Case("!true &", "")],
    "Errors": [
        Case("%nope", "UsageError", "error"),
        Case(_RUN, "SystemExit: 2"),
        Case("display(Broken()); print('on')", "no repr"),
    ],
    "Rich output": [
        Case("Javascript('1')", "Left out", before=_RICH),
        Case("Markdown('# Title')", "text/html"),
    ],
    "Prompts": [Case("input('Name? ')", "[sandbox] Name? ", answers=("Ada",), ways=("kernel",))],
    "The editor": [Case("%load fails.py", "can't write cells")],
    "Finding ipykernel": [
        Case("get_ipython().kernel is None", "True"),
        Case("import pdb; pdb.Pdb(nosigint=True).runcall(double, 2)", "(Pdb)", answers=("c",)),
    ],
}
