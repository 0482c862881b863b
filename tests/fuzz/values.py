"""Fuzz the value decoder: `python -m tests.fuzz.values -max_total_time=600` (needs atheris).

An input is one chunk of nodes. The corpus starts with a sample of each kind of value, and of each
way in which `columns` packs items.
"""

import pathlib
import random
import sys
import tempfile

import atheris

# Only our own code is instrumented; the samples import the rest of it.
with atheris.instrument_imports(include=["nb_sandbox"]):
    from tests.protocol.test_values_mutations import BODIES, join, mutate, split, survive


def mutator(body, max_size, seed):
    rng = random.Random(seed)
    tokens = split(body)
    payloads = [token for token in tokens if token[2]]
    choice = rng.random()
    if choice < 0.05 or not tokens:
        return atheris.Mutate(body, max_size)
    if choice < 0.25 and payloads:
        token = rng.choice(payloads)
        token[2] = atheris.Mutate(token[2], len(token[2]) + 8)
        return join(tokens)[:max_size]
    return mutate(body, rng)[:max_size]


def target(body):
    survive(body)


def main():
    with tempfile.TemporaryDirectory() as corpus:
        for number, body in enumerate(BODIES.values()):
            pathlib.Path(corpus, str(number)).write_bytes(body)
        defaults = [
            "-max_len=30000",
            "-timeout=30",
            "-entropic_scale_per_exec_time=1",
            "-print_final_stats=1",
        ]
        arguments = [sys.argv[0], *defaults, *sys.argv[1:], corpus]
        atheris.Setup(arguments, target, custom_mutator=mutator)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
