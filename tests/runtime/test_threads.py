"""Several threads drive one sandbox, and what they saw must fit some order of a small model.

Meanwhile files are written, moved and deleted on both sides of its project, the project is
switched, and the kernel is killed. `ledger.py` checks that none of that loses a word.

For more seeds: `NB_SANDBOX_TEST_SEEDS=100:200 python -m pytest tests/runtime/test_threads.py`.
"""

import ast
import itertools
import os
import random
import select
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support import scope

from . import driver
from .ledger import Ledger

SEEDS = range(*map(int, os.environ.get("NB_SANDBOX_TEST_SEEDS", "0:2").split(":")))
THREADS, STEPS_IN_A_ROUND = 3, 2
# Each seed takes these steps, in an order of its own.
ON_FILES = {"write": 22, "job": 5, "move": 6, "delete": 3, "discard": 2, "switch": 3}
ON_FILES |= {"host_write": 8, "host_move": 3, "host_delete": 2}
STEPS = {"cell": 26, "append": 7, "read": 4, "undo": 6, "configure": 5, "apply": 6, **ON_FILES}
STEPS |= {"save": 3, "load": 3, "reset": 2, "stop": 1, "kill": 2, "kill_kernel": 3}
KILLS = {"kill", "kill_kernel"}
ENDS_THE_CONTAINER = {"stop", "reset", *KILLS}
ENDS_PROCESSES = {*ENDS_THE_CONTAINER, "load", "configure"}
MAY_BE_CUT_SHORT_BY = {
    # A step that begins during a switch may be the one to make it, and so to be refused.
    **dict.fromkeys(
        ["append", "read", "write", "move", "delete", "job"], (*ENDS_PROCESSES, "switch")
    ),
    "switch": ENDS_PROCESSES,
    # They refuse a file that has changed, or gone, since they looked.
    **dict.fromkeys(["apply", "discard"], (*ENDS_PROCESSES, *ON_FILES, "apply")),
    "cell": {*ENDS_THE_CONTAINER, "load", "switch"},
    **dict.fromkeys(["configure", "reset"], KILLS),
    **dict.fromkeys(["stop", *KILLS], ("kill_kernel",)),
}


class Model(NamedTuple):
    log: tuple = ()
    """A variable, to which each cell adds its number."""
    earlier: tuple = ()
    """The variable before each cell that undo may take back."""
    file: tuple = ()
    saved: tuple = ()
    """A label, a log and a file for each checkpoint."""

    def without_variables(self):
        return self._replace(log=(), earlier=())


@dataclass(eq=False)
class Step:
    kind: str
    number: int
    began: float = 0.0
    ended: float = 0.0
    seen: object = None
    failure: object = None
    given: object = None

    def overlaps(self, steps, kinds):
        return any(
            other.kind in kinds and other.began < self.ended and self.began < other.ended
            for other in steps
            if other is not self
        )


class Kernel:
    """Runs `driver.py`, and starts it again after a kill."""

    def __init__(self, name, settings, ledger):
        self._name, self._settings, self._ledger, self._process = name, settings, ledger, None

    def take(self, lanes):
        """Each lane is one thread's steps. Returns those that began."""
        if not self._process:
            settings = self._settings | {"project": str(self._ledger.project)}
            command = [sys.executable, driver.__file__, self._name, repr(settings)]
            self._process = subprocess.Popen(command, 0, stdin=-1, stdout=-1)
        steps = {step.number: step for lane in lanes for step in lane}
        orders = [[(step.kind, step.number, step.given) for step in lane] for lane in lanes]
        self._process.stdin.write(f"{orders!r}\n".encode())
        while "project" not in (news := self._news()):
            self._ledger.told += news.pop("told", "")
            if "began" in news:
                news["failure"] = "It never ended."
            if news:
                vars(steps[news["number"]]).update(news)
        self._ledger.project = Path(news["project"])
        for step in steps.values():
            step.ended = step.ended or time.monotonic()
        return [step for step in steps.values() if step.began]

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None

    def _news(self):
        assert select.select([self._process.stdout], [], [], 60)[0], "It hangs."
        if (line := self._process.stdout.readline()).endswith(b"\n"):
            return ast.literal_eval(line.decode())
        assert self._process.wait() == -9
        self.kill()
        return {"project": self._ledger.project}


def effects(model, step, steps):
    """Yield each model that the step may leave. There is none if it can't have seen what it did."""
    failed = step.failure is not None
    if failed:
        yield model
    match step.kind:
        case "cell":
            after = model._replace(earlier=(*model.earlier, model.log))
            if failed:
                yield after
            if failed or step.seen == (*model.log, step.number):
                yield after._replace(log=(*model.log, step.number))
        case "append":
            yield model._replace(file=(*model.file, step.number))
        case "read" if step.seen == model.file:
            yield model
        case "undo" if step.seen == 0:
            yield model
        case "undo" if model.earlier:
            yield model._replace(log=model.earlier[-1], earlier=model.earlier[:-1])
        case "configure":
            yield model._replace(earlier=()) if step.seen or failed else model
        case "save":
            yield model._replace(saved=(*model.saved, (step.number, model.log, model.file)))
        case "load":
            for label, log, file in model.saved:
                if label == step.given:
                    yield Model(log, (), file, model.saved)
        case "reset":
            yield Model(saved=model.saved)
        case "stop" | "kill_kernel":
            yield model.without_variables()
        case "kill":
            yield model.without_variables()
            # Between two containers there is nothing to kill.
            if step.overlaps(steps, {"configure"}):
                yield model
        case kind if kind in (*ON_FILES, "apply"):
            yield model


def explain(models, steps):
    """Return each model that some order of the steps leaves, if that order fits their times."""
    reached = {(model, frozenset(steps)) for model in models}
    for _ in steps:
        reached = {
            (after, left - {step})
            for model, left in reached
            for step in left
            if not any(other.ended < step.began for other in left)
            for after in effects(model, step, steps)
        }
    return {model for model, _ in reached}


def given(step, chance, ledger, labels):
    match step.kind:
        case "cell":
            return chance.choice([0, 0, 0, 0.1])
        case "configure":
            # One takes a restart, and the other none.
            return chance.choice([{"env": {"N": str(step.number)}}, {"pids": 200 + step.number}])
        case "load":
            return chance.choice(labels)
        case "kill_kernel":
            return chance.random() / 10
    return ledger.plan(step) if step.kind in ON_FILES else None


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.needs(scope.TIME)
def test_nothing_that_returned_ok_is_lost_and_nothing_hangs(make_one, seed, tmp_path):
    chance, state_dir = random.Random(seed), str(tmp_path / "state")
    ledger, name = Ledger(chance, tmp_path), make_one("threads", state_dir=state_dir).name
    kernel = Kernel(name, {"engine": "bubblewrap", "recover": True, "state_dir": state_dir}, ledger)
    models, labels, numbers = {Model(saved=((0, (), ()),))}, [0], itertools.count(1)
    kinds = [kind for kind, count in STEPS.items() for _ in range(count)]
    chance.shuffle(kinds)
    plan = iter(map(Step, kinds, numbers))

    def alone(kind, given=0):
        (step,) = kernel.take([[Step(kind, next(numbers), given=given)]])
        assert not step.failure
        return step

    try:
        kernel.take([[Step("save", 0)]])
        while steps := list(itertools.islice(plan, THREADS * STEPS_IN_A_ROUND)):
            for step in steps:
                step.given = given(step, chance, ledger, labels)
            steps = [step for step in steps if not step.kind.startswith("host_")]
            steps = kernel.take([steps[at::THREADS] for at in range(THREADS)])
            steps += [alone("cell"), alone("read")]
            print(*steps, "", sep="\n")
            for step in (step for step in steps if step.failure and step.kind != "kill_kernel"):
                causes = MAY_BE_CUT_SHORT_BY.get(step.kind, ENDS_THE_CONTAINER)
                is_absent = step.kind == "discard" and step.given not in ledger.inside
                assert step.overlaps(steps, causes) or is_absent
            before, models = models, explain(models, steps)
            assert models, f"No order of these steps explains them, from {before}"
            labels += [step.number for step in steps if step.kind == "save" and not step.failure]
            ledger.settle(steps, alone("look").seen)
            ledger.check(all_was_told=False)
        alone("switch", str(ledger.other()))
        ledger.settle([], alone("look").seen)
        ledger.check(all_was_told=True)
    finally:
        kernel.kill()


def test_the_model_notices_a_cell_that_was_lost_in_a_change_of_settings():
    change, lost = Step("configure", 1, 0, 3, True), Step("cell", 2, 1, 2, (2,))
    assert explain({Model()}, [change, lost, Step("cell", 3, 4, 5, (2, 3))])
    assert not explain({Model()}, [change, lost, Step("cell", 3, 4, 5, (3,))])
