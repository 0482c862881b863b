"""Describes what docs/reference.md calls public, and compares two such descriptions.

It uses no private name of the package, so it can describe any commit. To store a release, unpack it
(`git archive COMMIT | tar -x -C FOLDER`) and run `python tests/released/surface.py FOLDER`. Never
write a stored description again: it is the promise that later code is held to.
"""

import argparse
import dataclasses
import importlib
import importlib.util
import inspect
import json
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from unittest import mock

MODULES = ("", ".errors", ".repo", ".engines", ".conformance")
FRAMEWORKS = {
    "deepagents": "deepagents",
    "inspect": "inspect_ai",
    "mcp": "mcp",
    "smolagents": "smolagents",
}
# Users get these from calls and never import them, so each is found by its name and one member.
RETURNED = {
    "Checkpoint": "label",
    "Failure": "traceback",
    "Image": "mime_type",
    "Reply": "is_error",
    "Status": "protections",
    "Tools": "schemas",
}
PROTOCOLS = re.compile(r"__(a?enter|a?exit|bool|call)__|_repr_html_")
MAGIC_COMMANDS = (
    *("start", "status", "ls", "panel", "stop", "restart", "reset", "remove", "rm", "doctor"),
    *("put", "get", "upload", "download", "install", "save", "load", "on", "off"),
)
COMMANDS = ("doctor", "build", "ls", "prune", "run", "mcp", "setup")
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
REQUIRED = "(required)"


def describe(root):
    """Return one entry for each promise. ``root`` has the package, and is first on sys.path."""
    package = importlib.import_module("nb_sandbox")
    assert Path(package.__file__).parent == root / "nb_sandbox"
    found = {}
    adapters = [
        f".agents.{name}" for name, needs in FRAMEWORKS.items() if importlib.util.find_spec(needs)
    ]
    for suffix in (*MODULES, *adapters):
        module = importlib.import_module(f"nb_sandbox{suffix}")
        for name in module.__all__:
            found |= _object(f"{module.__name__}.{name}", getattr(module, name))
    for name, member in RETURNED.items():
        found |= _members(name, _returned_class(root, name, member))
    launch = importlib.import_module("nb_sandbox.notebook.launch")
    found |= _object("nb_sandbox.notebook.launch.main", launch.main)
    found |= _object("nb_sandbox.load_ipython_extension", package.load_ipython_extension)
    return found | _settings(package) | _magics(package) | _packaging(root)


def breaks(released, present):
    """Return a line for each promise of ``released`` that ``present`` doesn't keep."""
    found = []
    for key, before in released.items():
        if key not in present:
            found.append(f"{key} is gone")
            continue
        for aspect, old in before.items():
            new = present[key].get(aspect)
            if not _KEEPS.get(aspect, lambda old, new: old == new)(old, new):
                found.append(f"{key}: {aspect} was {old}, and is {new}")
    return found


def _keeps_parameters(old, new):
    """Each is a name, a kind and a default. Any call that worked must still mean the same."""
    if new is None:
        return False
    by_name = {name: (at, kind, default) for at, (name, kind, default) in enumerate(new)}
    for at, (name, kind, default) in enumerate(old):
        if kind.startswith("VAR_"):
            places = [place for place, each in enumerate(new) if each[1] == kind]
            if not places or (kind == "VAR_POSITIONAL" and places != [at]):
                return False
            continue
        if name not in by_name:
            return False
        new_at, new_kind, new_default = by_name[name]
        if new_kind not in (kind, "POSITIONAL_OR_KEYWORD") or (kind in POSITIONAL and new_at != at):
            return False
        if default not in (new_default, REQUIRED):
            return False
    known = {name for name, _, _ in old}
    return all(name in known or default != REQUIRED for name, _, default in new)


def _at_least(old, new):
    return new is not None and set(old) <= set(new)


def _at_most(old, new):
    return new is not None and set(new) <= set(old)


_KEEPS = {
    "parameters": _keeps_parameters,
    "bases": _at_least,
    "choices": lambda old, new: new is None or (old is not None and _at_least(old, new)),
    "abstract": _at_most,
    "required": _at_most,
}


def _shown(value):
    if isinstance(value, Mapping):
        return repr(dict(value))
    return re.sub(r" at 0x\w+", "", repr(value))


def _parameters(function):
    listed = []
    for each in inspect.signature(function).parameters.values():
        default = REQUIRED if each.default is each.empty else _shown(each.default)
        is_rest = each.kind.name.startswith("VAR_")
        listed.append([each.name, each.kind.name, "" if is_rest else default])
    return listed


def _function(function):
    return {"parameters": _parameters(function), "async": inspect.iscoroutinefunction(function)}


def _is_ours(value):
    return getattr(value, "__module__", "").startswith("nb_sandbox")


def _object(key, value):
    if inspect.isfunction(value):
        return {key: _function(value)}
    if not inspect.isclass(value) or not _is_ours(value):
        return {key: {"value": _shown(value)} if isinstance(value, tuple | Mapping) else {}}
    entry = {"abstract": sorted(getattr(value, "__abstractmethods__", ()))}
    if issubclass(value, BaseException):
        entry["bases"] = [base.__name__ for base in value.__mro__[1:]]
    if dataclasses.is_dataclass(value) or _is_ours(value.__init__):
        entry["parameters"] = _parameters(value.__init__)
    return {key: entry} | _members(key, value)


def _members(key, cls):
    """What this package's own classes define. What a framework's base class adds is its own."""
    found = {}
    for base in cls.__mro__:
        if not _is_ours(base):
            continue
        assigned = re.findall(r"\bself\.([a-z]\w*)(?=[\w\s,.]*(?::[^=\n]+)? = )", _source(base))
        for name in (*vars(base), *inspect.get_annotations(base), *assigned):
            if name.startswith(("_", "model_")) and not PROTOCOLS.fullmatch(name):
                continue
            member = getattr(cls, name, None)
            is_method = inspect.isfunction(member) or inspect.ismethod(member)
            is_test = name.startswith("test_")
            found[f"{key}.{name}"] = _function(member) if is_method and not is_test else {}
    return found


def _source(cls):
    return inspect.getsource(cls.__init__) if _has_written_init(cls) else ""


def _has_written_init(cls):
    init = vars(cls).get("__init__")
    return inspect.isfunction(init) and os.path.exists(init.__code__.co_filename)


def _returned_class(root, name, member):
    for path in sorted(root.glob("nb_sandbox/**/*.py")):
        text = path.read_text()
        if re.search(rf"^class {name}\b", text, re.MULTILINE) and member in text:
            module = ".".join(path.relative_to(root).with_suffix("").parts)
            cls = getattr(importlib.import_module(module), name)
            if f"{name}.{member}" in _members(name, cls):
                return cls
    return object


def _settings(package):
    clean = {name: text for name, text in os.environ.items() if not name.startswith("NB_SANDBOX_")}
    with mock.patch.dict(os.environ, clean | {"XDG_DATA_HOME": "/data"}, clear=True):
        policy = package.SandboxPolicy()
    names = [each.name for each in dataclasses.fields(policy)]
    found = {f"setting {name}": {"default": _shown(getattr(policy, name))} for name in names}
    tools = package.Sandbox(policy=policy).tools().schemas()
    tools += package.Sandbox(policy=policy, allow_commands=["ls"]).tools().schemas()
    for tool in tools:
        found[f"tool {tool['name']}"] = {"required": tool["parameters"]["required"]}
        for name, schema in tool["parameters"]["properties"].items():
            found[f"tool {tool['name']} {name}"] = {"type": schema["type"]}
    return found


class _ParserFound(BaseException):
    pass


def _flags(key, call):
    """Make the call as a user would, and describe the parser that was about to read its words."""
    parse = argparse.ArgumentParser.parse_known_args

    def stop(parser, *args, **kwargs):
        if parser._subparsers:
            return parse(parser, *args, **kwargs)
        raise _ParserFound(parser)

    try:
        with mock.patch.object(argparse.ArgumentParser, "parse_known_args", stop):
            call()
    except _ParserFound as found:
        return _parser(key, found.args[0])
    except (Exception, SystemExit) as error:
        print(f"{key}: {error!r}", file=sys.stderr)
    return {}


def _parser(key, parser):
    found, required = {}, []
    positionals = [action for action in parser._actions if not action.option_strings]
    for action in parser._actions:
        for name in action.option_strings or [f"argument {positionals.index(action) + 1}"]:
            found[f"{key} {name}"] = {
                "takes": action.nargs,
                "repeats": isinstance(action, argparse._AppendAction),
                "default": _shown(action.default),
                "choices": action.choices and list(action.choices),
            }
            if action.required and action.nargs != "*":
                required.append(name)
    return {key: {"required": required}} | found


def _magics(package):
    from IPython.core.interactiveshell import InteractiveShell

    shell = InteractiveShell.instance()
    package.load_ipython_extension(shell)
    found = {}
    for name in ("sandbox", "nb_sandbox"):
        found |= _flags(f"%%{name}", lambda name=name: shell.run_cell_magic(name, "", "1"))
    for command in MAGIC_COMMANDS:
        found |= _flags(f"%sandbox {command}", lambda c=command: shell.run_line_magic("sandbox", c))
    return found | _flags("%nb_sandbox ls", lambda: shell.run_line_magic("nb_sandbox", "ls"))


def _load(target):
    module, _, name = target.partition(":")
    return (
        getattr(importlib.import_module(module), name) if name else importlib.util.find_spec(module)
    )


def _packaging(root):
    toml = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
    document = toml.loads((root / "pyproject.toml").read_text())
    project = document["project"]
    found = {f"extra {name}": {} for name in project["optional-dependencies"]}
    for group, entries in project["entry-points"].items():
        found |= {f"entry point {group} {name}": {} for name, to in entries.items() if _load(to)}
    for script, target in project["scripts"].items():
        for command in COMMANDS:
            # The default of --jobs depends on the machine.
            with mock.patch("sys.argv", [script, command]), mock.patch("os.cpu_count", lambda: 2):
                found |= _flags(f"{script} {command}", _load(target))
    shared = document["tool"]["hatch"]["build"]["targets"]["wheel"]["shared-data"]
    for source, destination in shared.items():
        found[f"installed {destination}"] = {}
        for path in (root / source).glob("*/kernel.json"):
            spec = json.loads(path.read_text())
            metadata = {f"metadata {name}": each for name, each in spec.pop("metadata").items()}
            found[f"kernelspec {path.parent.name}"] = spec | metadata
    return found


if __name__ == "__main__":
    sys.path[0] = str(Path(sys.argv[1]).resolve())
    described = sorted(describe(Path(sys.path[0])).items())
    print("{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in described) + "\n}")
