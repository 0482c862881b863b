"""Runs pytest inside the sandbox, and records each event as a line of JSON when it happens.

This file is copied into the sandbox, so it must run on Python 3.7 and import nothing of ours. It
takes its request from, and writes its record to, the folder that it lies in. PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import sys
from json import dumps, load

# Tests replace functions of os and json, so the recorder holds its own.
from os import getpid, write
from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))


def normal(node_id: str) -> str:
    """One spelling of an id: with no ./ and no last /, and without the () of pytest 3."""
    path, separator, rest = node_id.partition("::")
    names, bracket, parameters = (separator + rest).partition("[")
    return os.path.normpath(path) + names.replace("::()", "") + bracket + parameters


def selectors(node_id: str) -> list[str]:
    """The ids that select a test: its own, and its function's, classes', file's and folders'."""
    path, _, rest = node_id.partition("::")
    found = [node_id, "."]
    for separator, start, parts in (("/", "", path), ("::", path + "::", rest.partition("[")[0])):
        names = parts.split(separator, 50) if parts else []
        found += [start + separator.join(names[: count + 1]) for count in range(len(names))]
    return found


def _request() -> Any:
    with open(os.path.join(HERE, "request.json")) as file:
        return load(file)


class Recorder:
    def __init__(self) -> None:
        self._fd = os.open(os.path.join(HERE, "record"), os.O_WRONLY | os.O_APPEND)
        self._pid = getpid()
        self._passing: set[str] = set()

    def note(self, event: str, node_id: str = "", message: str = "") -> None:
        if getpid() == self._pid:
            line = dumps([event, normal(node_id), message[:300]]) + "\n"
            write(self._fd, line.encode())

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed or report.skipped:
            self.note("error" if report.failed else "skipped", report.nodeid, _reason(report))

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            self.note("not run", item.nodeid)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.note("began", nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        name = report.nodeid
        if report.failed:
            self.note("failed" if report.when == "call" else "error", name, _reason(report))
        elif report.skipped:
            self.note(
                "xfailed" if hasattr(report, "wasxfail") else "skipped", name, _reason(report)
            )
        elif report.passed and report.when == "call":
            self._passing.add(name)
        elif report.when == "teardown" and name in self._passing:
            self._passing.discard(name)
            self.note("passed", name)

    def pytest_sessionfinish(self) -> None:
        self.note("finished")


def _reason(report: Any) -> str:
    detail = report.longrepr
    if isinstance(detail, (tuple, list)):
        return str(detail[-1])
    crash = getattr(detail, "reprcrash", None)
    if crash:
        return str(crash.message).partition("\n")[0]
    lines = str(detail).strip().splitlines()
    return lines[-1].lstrip("E").strip() if lines else ""


def pytest_configure(config: Any) -> None:
    # The workers of pytest-xdist send their reports to the main process.
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Recorder())


def pytest_collection_modifyitems(items: list[Any]) -> None:
    """Given an unknown id as an argument, pytest would run nothing at all."""
    ids = _request()["ids"]
    if ids is not None:
        wanted = set(ids)
        items[:] = [item for item in items if wanted.intersection(selectors(normal(item.nodeid)))]


def _place(node_id: str) -> str | None:
    """Where pytest must look for an id."""
    path = node_id.partition("::")[0]
    if not os.path.exists(path) or os.path.isabs(path) or path.split("/")[0] == "..":
        return None
    # As an argument, a bracket or a file that no plugin collects would end the run.
    while "[" in path or not (path.endswith(".py") or os.path.isdir(path or ".")):
        path = os.path.dirname(path)
    return os.path.join(".", path)


def main() -> int:
    # The patched source must win over an installed copy, also in the tests' own subprocesses.
    first = [os.getcwd()]
    if os.path.isdir("src") and not os.path.exists("src/__init__.py"):
        first.append(os.path.abspath("src"))
    sys.path[:] = [*first, *filter(None, sys.path)]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*first, os.environ.get("PYTHONPATH")]))
    try:
        import pytest
    except ImportError as error:
        if error.name == "pytest":
            Recorder().note("no pytest")
        raise
    request = _request()
    places = [place for place in dict.fromkeys(map(_place, request["ids"] or ())) if place]
    if request["ids"] and not places:
        print("None of these tests' files exists.")
        Recorder().note("finished")
        return 5
    ours = ["-p", __name__, "--rootdir=.", "--continue-on-collection-errors", "--maxfail=0"]
    return int(pytest.main([*ours, *request["args"], *places]))
