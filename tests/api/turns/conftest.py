import json
import logging

import pytest

# It shares no code with the product. Bytecode and ~/.local are rewritten by each new Python.
_FILES = """
import hashlib, json, os, stat
def visit(path):
    info = os.lstat(path)
    mode, is_folder = stat.S_IMODE(info.st_mode), stat.S_ISDIR(info.st_mode)
    if stat.S_ISLNK(info.st_mode):
        found[path] = os.readlink(path)
    elif is_folder or stat.S_ISREG(info.st_mode):
        is_closed = not os.access(path, os.R_OK | os.X_OK * is_folder)
        if is_closed:
            os.chmod(path, 0o700)
        if is_folder:
            found[path] = mode
            for name in set(os.listdir(path)) - {"__pycache__", ".cache", ".local"}:
                visit(path + "/" + name)
        else:
            found[path] = mode, info.st_mtime_ns, hashlib.md5(open(path, "rb").read()).hexdigest()
        if is_closed:
            os.chmod(path, mode)
found = {}
visit("/workspace"), visit("/home/sandbox")
print(json.dumps(found))
"""


def files(box):
    return json.loads(box.exec(["python3", "-BIS", "-c", _FILES], cwd="/").check().stdout)


def sh(box, script):
    return box.shell(script).check().stdout


def value(box, code):
    return box.run(code).check().value_repr


def listed(turn):
    return {change.path: change.kind for change in turn.changes()}


def running(box, word):
    """How many processes have this among their arguments."""
    lines = sh(box, "for p in /proc/[0-9]*; do tr '\\0' ' ' < $p/cmdline; echo; done 2>/dev/null")
    return sum(line.split()[1:] == [word] for line in lines.splitlines())


@pytest.fixture
def warnings(caplog):
    caplog.set_level(logging.WARNING, "nb_sandbox")
    return lambda: [record.args[0] for record in caplog.records]
