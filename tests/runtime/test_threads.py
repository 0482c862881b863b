"""Several threads drive one sandbox, and what they saw must fit some order of a small model.

For more seeds: `NB_SANDBOX_TEST_SEEDS=100:200 python -m pytest tests/runtime/test_threads.py`.
"""

import ast
import itertools
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import pytest

from nb_sandbox import SandboxError
from tests.support.waiting import until

SEEDS = range(*map(int, os.environ.get("NB_SANDBOX_TEST_SEEDS", "0:1").split(":")))
THREADS, STEPS_IN_A_ROUND = 3, 2
# Each seed takes these steps, in an order of its own.
STEPS = {"cell": 26, "slow_cell": 6, "append": 7, "read": 4, "undo": 6, "configure": 4}
STEPS |= {"save": 2, "load": 2, "stop": 1, "kill": 2}
ENDS_THE_CONTAINER = {"stop", "kill"}
MAY_BE_CUT_SHORT_BY = {
    "cell": {*ENDS_THE_CONTAINER, "load"},
    "append": {*ENDS_THE_CONTAINER, "load", "configure"},
    "configure": {"kill"},
    "stop": set(),
    "kill": set(),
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

    def overlaps(self, steps, kinds):
        return any(
            other.kind in kinds and other.began < self.ended and self.began < other.ended
            for other in steps
            if other is not self
        )


def take(box, step, labels):
    """Do it to the sandbox, and return what that showed."""
    number = step.number
    match step.kind:
        case "cell" | "slow_cell":
            pause = "__import__('time').sleep(0.1); " * (step.kind == "slow_cell")
            step.kind = "cell"
            result = box.run(f"{pause}log = (*globals().get('log', ()), {number}); log").check()
            return ast.literal_eval(result.value_repr)
        case "append":
            box.exec(["sh", "-c", f"echo {number} >> file"]).check()
        case "read":
            return tuple(map(int, box.read_file("file").split()))
        case "undo":
            try:
                return len(box.undo().cells)
            except SandboxError as error:
                if "Nothing was changed" not in str(error) and "not running" not in str(error):
                    raise
                return 0
        case "configure":
            return box.configure(pids=200 + number)
        case "save":
            box.save(str(number))
        case "load":
            step.seen = label = labels[number % len(labels)]
            box.load(str(label))
            return label
        case "stop":
            box.stop()
        case "kill":
            if client := box._runtime.running():
                client.container.kill()
                until(lambda: client.connection.failure)
    return None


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
                if label == step.seen:
                    yield Model(log, (), file, model.saved)
        case "stop":
            yield model.without_variables()
        case "kill":
            yield model.without_variables()
            # Between two containers there is nothing to kill.
            if step.overlaps(steps, {"configure"}):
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


@pytest.mark.parametrize("seed", SEEDS)
def test_a_cell_that_returned_ok_left_its_effect_and_nothing_hangs(make_one, seed):
    box, chance = make_one(f"threads-{seed}", recover=True), random.Random(seed)
    box.write_file("file", "")
    box.save("0")
    models, labels = {Model(saved=((0, (), ()),))}, [0]
    kinds = [kind for kind, count in STEPS.items() for _ in range(count)]
    chance.shuffle(kinds)
    plan = iter(map(Step, kinds, itertools.count(1)))

    def run(steps):
        for step in steps:
            step.began = time.monotonic()
            try:
                step.seen = take(box, step, labels)
            except SandboxError as error:
                step.failure = error
            step.ended = time.monotonic()

    pool = ThreadPoolExecutor(THREADS)
    while steps := list(itertools.islice(plan, THREADS * STEPS_IN_A_ROUND)):
        for future in [pool.submit(run, steps[at::THREADS]) for at in range(THREADS)]:
            future.result(timeout=60)
        run(last := [Step("cell", -steps[0].number), Step("read", 0)])
        steps += last
        print(*steps, "", sep="\n")
        for step in (step for step in steps if step.failure):
            assert step.overlaps(steps, MAY_BE_CUT_SHORT_BY.get(step.kind, ENDS_THE_CONTAINER))
        before, models = models, explain(models, steps)
        assert models, f"No order of these steps explains them, from {before}"
        labels += [step.number for step in steps if step.kind == "save" and not step.failure]
    pool.shutdown()


def test_the_model_notices_a_cell_that_was_lost_in_a_change_of_settings():
    change, lost = Step("configure", 1, 0, 3, True), Step("cell", 2, 1, 2, (2,))
    assert explain({Model()}, [change, lost, Step("cell", 3, 4, 5, (2, 3))])
    assert not explain({Model()}, [change, lost, Step("cell", 3, 4, 5, (3,))])
