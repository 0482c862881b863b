"""Random turns, with kills among them. After a rollback, all is as it was when the turn began.

For more seeds: `NB_SANDBOX_TEST_SEEDS=100:200 pytest tests/api/turns/test_random.py`.
"""

import os
import random

import pytest

from .conftest import files, running, sh, value

SEEDS = range(*map(int, os.environ.get("NB_SANDBOX_TEST_SEEDS", "0:2").split(":")))
NAMES = ["a", "b", "'c d'"]
ON_FILES = [
    "echo {n} > {p}",
    "echo {n} >> {p}",
    "mkdir -p {p}",
    "rm -rf {p}; mkdir -p {p}; echo {n} > {p}/a",
    "rm -rf {p}; echo {n} > {p}",
    "rm -rf {p}",
    "mv {p} {q}",
    "cp -a {p} {q}",
    "ln -sfn {q} {p}",
    "ln {q} {p}",
    "chmod {mode} {p}",
    "touch -r {p} /tmp/t && printf {n} | dd of={p} conv=notrunc && touch -r /tmp/t {p}",
    "test -f {p} && head -c 600000 /dev/urandom > {p}",
    "cd {p}",
    "export V{k}={n}",
    "unset V{k}",
]
ON_VARIABLES = [
    "v{k} = [{n}]",
    "globals().setdefault('v{k}', []).append({n})",
    "globals().pop('v{k}', None)",
    "import os; os.environ['V{k}'] = '{n}'",
    "v{k} = [{n}]; open('/workspace/v{k}', 'w').write('{n}'); 1 / 0",
]
KILLS = [
    lambda box: box.run("import os; v0 = ['lost']; os.kill(os.getpid(), 9)"),
    lambda box: box.shell(f"kill -9 {value(box, 'import os; os.getpid()')}"),
    lambda box: box.run("v1 = ['late']\nwhile True: pass", timeout=0.1),
    lambda box: box.restart(),
]


def state(box):
    variables = value(box, "[globals().get(f'v{k}') for k in range(3)]")
    return variables, sh(box, "pwd; echo $V0,$V1,$V2"), files(box)


def act(box, chance):
    def path():
        names = chance.choices(NAMES, k=chance.choice([1, 1, 2, 3]))
        return "/".join([chance.choice(["/workspace", "/workspace", "~"]), *names])

    def filled(templates):
        mode, number = chance.choice(["000", "500", "644", "755"]), chance.randrange(10, 99)
        return chance.choice(templates).format(
            p=path(), q=path(), mode=mode, n=number, k=number % 3
        )

    box.shell("\n".join(filled(ON_FILES) for _ in range(8)))
    # A cell that runs in a closed or deleted folder moves out of it.
    box.shell("true")
    if chance.random() < 0.7:
        box.run(filled(ON_VARIABLES))


@pytest.mark.parametrize("seed", SEEDS)
def test_after_a_rollback_the_files_and_variables_equal_those_before(make, seed):
    chance, box = random.Random(seed), make(recover=bool(seed % 2))
    kills = chance.sample(KILLS, len(KILLS))
    for number in range(8):
        act(box, chance)
        before, turn = state(box), box.turn()
        for _ in range(chance.choice([1, 1, 2])):
            act(box, chance)
            sh(box, "setsid sleep 1002 >/dev/null 2>&1 &")
            if number % 2 and kills:
                kills.pop()(box)
            act(box, chance)
            assert turn.rollback().lost == {}
            assert state(box) == before
            assert turn.changes() == [] and running(box, "1002") == 0
    assert not kills
