"""What cells set in Python and in the common libraries, which no variable holds.

Each row of ``ALL`` is saved like a variable, after the real ones, if its module is imported. Its
value is a dict of what differs from the library's defaults, since another version may load it.
Checkpoints store the rows' names and keys, so those never change.

Where a library has no public way to tell its defaults, a private one is used. Should that go, the
row is named as lost.
"""

# ruff: noqa: SLF001

from __future__ import annotations

import contextlib
import importlib
import os
import sys
import warnings
from typing import Any, Callable, Mapping, NamedTuple

from . import reason

_PRINTING = {
    "precision": 8,
    "threshold": 1000,
    "edgeitems": 3,
    "linewidth": 75,
    "suppress": False,
    "nanstr": "nan",
    "infstr": "inf",
    "sign": "-",
    "floatmode": "maxprec",
    "legacy": False,
    "formatter": None,
    "override_repr": None,
}
_ERRORS = {"divide": "warn", "over": "warn", "under": "ignore", "invalid": "warn"}
"""NumPy's defaults, which it has no way to tell."""
_RELOADER = ("enabled", "check_all", "autoload_obj", "modules", "skip_modules")


class LibraryState(NamedTuple):
    module: str
    read: Callable[[Any], dict[str, Any]]
    write: Callable[[Any, str, Any], object]
    """Sets one key of what ``read`` gave."""


def present() -> dict[str, object]:
    """Return a value for each row that applies, which ``value_of`` completes in the forked child.

    A generator is read here, because a fork may seed it anew.
    """
    found: dict[str, object] = {}
    for name, row in ALL.items():
        if sys.modules.get(row.module):
            found[name] = row
            if name in GENERATORS:
                with contextlib.suppress(Exception):
                    found[name] = value_of(row)
    return found


def value_of(value: object) -> object:
    if type(value) is not LibraryState:
        return value
    return value.read(sys.modules[value.module])


def restore(name: str, values: Mapping[str, Any]) -> None:
    """One that fails costs no other, and is named in the error."""
    row, failures = ALL[name], []
    for key, value in values.items():
        module = importlib.import_module(row.module)
        try:
            row.write(module, key, value)
        except Exception as error:
            failures.append(f"{key} ({reason(error)})")
    if failures:
        raise ValueError(f"can't set {', '.join(failures)}")


def _changed(values: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    def is_default(key: str) -> bool:
        value, default = values[key], defaults.get(key, ...)
        return type(value) is type(default) and repr(value) == repr(default)

    return {key: value for key, value in values.items() if not is_default(key)}


def _pair(module: str, get: str, put: str, default: object = None) -> LibraryState:
    """One value, with a function that gets it and one that sets it."""
    return LibraryState(
        module, lambda found: _changed({put: getattr(found, get)()}, {put: default}), _call
    )


def _call(owner: Any, function: str, value: object) -> None:
    getattr(owner, function)(value)


def _assign(owner: Any, path: str, value: object) -> None:
    """A path that ends in "()" is a function to call with the value."""
    *steps, last = path.split(".")
    for step in steps:
        owner = getattr(owner, step)
    if last.endswith("()"):
        _call(owner, last[:-2], value)
    else:
        setattr(owner, last, value)


def _read_numpy(numpy: Any) -> dict[str, Any]:
    # The print options go together, because each call drops the formatter.
    calls = {
        "set_printoptions": _changed(numpy.get_printoptions(), _PRINTING),
        "seterr": _changed(numpy.geterr(), _ERRORS),
    }
    return {key: value for key, value in calls.items() if value}


def _read_torch_generator(torch: Any) -> dict[str, Any]:
    # The seed is for the devices that have not been used yet.
    state = {"manual_seed()": torch.initial_seed(), "set_rng_state()": torch.get_rng_state()}
    if torch.cuda.is_initialized():
        state["cuda.set_rng_state_all()"] = torch.cuda.get_rng_state_all()
    return state


def _read_torch(torch: Any) -> dict[str, Any]:
    rows = {
        "set_default_dtype()": (torch.get_default_dtype(), torch.float32),
        "set_grad_enabled()": (torch.is_grad_enabled(), True),
        "backends.cudnn.deterministic": (torch.backends.cudnn.deterministic, False),
        "backends.cudnn.benchmark": (torch.backends.cudnn.benchmark, False),
        "set_deterministic_debug_mode()": (torch.get_deterministic_debug_mode(), 0),
    }
    return {key: value for key, (value, default) in rows.items() if value != default}


def _read_pandas(pandas: Any) -> dict[str, Any]:
    defaults = {key: row.defval for key, row in pandas._config.config._registered_options.items()}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return _changed({key: pandas.get_option(key) for key in defaults}, defaults)


def _read_polars(polars: Any) -> dict[str, Any]:
    """The rest of its config is in the env, which is carried anyway."""
    state = polars.Config.state()
    direct = {key: value for key, value in state.items() if key.startswith("set_") and value}
    if state.get("set_float_precision") == 0:
        direct["set_float_precision"] = 0
    return _changed(direct, {"set_fmt_float": "mixed", "set_decimal_separator": "."})


def _read_matplotlib(matplotlib: Any) -> dict[str, Any]:
    params = matplotlib.rcParams
    # To read the backend from there would choose one.
    values = _changed({k: params[k] for k in params if k != "backend"}, matplotlib.rcParamsOrig)
    backend = dict.get(params, "backend")
    is_chosen = isinstance(backend, str) and backend != os.environ.get("MPLBACKEND")
    return {"backend": backend, **values} if is_chosen and "inline" not in str(backend) else values


def _write_matplotlib(matplotlib: Any, key: str, value: object) -> None:
    if key == "backend":
        matplotlib.use(value)
    else:
        matplotlib.rcParams[key] = value


def _read_plotly(io: Any) -> dict[str, Any]:
    name = io.templates.default
    if name == "plotly":
        return {}
    is_named = isinstance(name, str)
    return {"default": (name, io.templates[name]) if is_named else (None, name)}


def _write_plotly(io: Any, key: str, value: tuple[str | None, Any]) -> None:
    name, template = value
    if name and name not in io.templates and "+" not in name:
        io.templates[name] = template
    io.templates.default = name if name and name in io.templates else template


def _read_ipython(ipython: Any) -> dict[str, Any]:
    """What ``%config``, ``%precision``, ``%load_ext`` and ``%autoreload`` set."""
    shell = ipython.get_ipython()
    if not shell:
        return {}
    values = {f"%load_ext {name}": None for name in sorted(shell.extension_manager.loaded)}
    config = {
        f"{section}.{key}": value
        for section, settings in shell.config.items()
        for key, value in settings.items()
    }
    # These two are mostly set on the object itself.
    config["InteractiveShell.ast_node_interactivity"] = shell.ast_node_interactivity
    text = shell.display_formatter.formatters["text/plain"]
    config["PlainTextFormatter.float_precision"] = text.float_precision
    defaults = {
        "InteractiveShell.ast_node_interactivity": "last_expr",
        "PlainTextFormatter.float_precision": "",
        "HistoryManager.enabled": False,
        "Completer.use_jedi": False,
    }
    magics = shell.magics_manager.registry.get("AutoreloadMagics")
    if magics:
        config["%autoreload"] = {k: v for k, v in vars(magics._reloader).items() if k in _RELOADER}
    return {**values, **_changed(config, defaults)}


def _write_ipython(ipython: Any, key: str, value: Any) -> None:
    shell = ipython.get_ipython()
    if key.startswith("%load_ext "):
        shell.extension_manager.load_extension(key.split()[1])
    elif key == "%autoreload":
        vars(shell.magics_manager.registry["AutoreloadMagics"]._reloader).update(value)
    else:
        section, name = key.split(".", 1)
        config = type(shell.config)({section: {name: value}})
        for each in shell.configurables:
            each.update_config(config)


def _read_warnings(module: Any) -> dict[str, Any]:
    """A library's category goes by name, so that one which has gone costs no other filter."""

    def named(kind: type) -> object:
        is_own = kind.__module__ == "__main__"
        return kind if is_own else (kind.__module__, kind.__qualname__)

    return {"filters": [(*each[:2], named(each[2]), *each[3:]) for each in module.filters]}


def _write_warnings(module: Any, key: str, saved: list[Any]) -> None:
    filters = []
    for action, message, kind, *rest in saved:
        # Nothing can raise a category that isn't there.
        with contextlib.suppress(ImportError, AttributeError):
            if isinstance(kind, tuple):
                kind = getattr(importlib.import_module(kind[0]), kind[1])
            filters.append((action, message, kind, *rest))
    filters += [each for each in module.filters if each not in filters]
    module.resetwarnings()
    module.filters.extend(filters)


def _read_logging(logging: Any) -> dict[str, Any]:
    """By logger. One that is named after a module keeps the handlers that its import gives it."""
    values: dict[str, Any] = {
        "disable()": logging.root.manager.disable,
        "captureWarnings()": getattr(warnings.showwarning, "__module__", "") == "logging",
    }
    for name, logger in {**logging.root.manager.loggerDict, "": logging.root}.items():
        if isinstance(logger, logging.Logger):
            now = {key: getattr(logger, key) for key in ("level", "propagate", "disabled")}
            if name == "__main__" or name.split(".")[0] not in sys.modules:
                now["handlers"] = list(logger.handlers)
            level = logging.NOTSET if name else logging.WARNING
            first = {"level": level, "propagate": True, "disabled": False, "handlers": []}
            values[name] = _changed(now, first)
    return {key: value for key, value in values.items() if value}


def _write_logging(logging: Any, key: str, value: Any) -> None:
    if key.endswith("()"):
        _assign(logging, key, value)
    else:
        logger = logging.getLogger(key)
        vars(logger).update(value)
        logger.setLevel(logger.level)  # Which clears what loggers remember of their levels.


GENERATORS = {
    "torch's generator": LibraryState("torch", _read_torch_generator, _assign),
    "NumPy's generator": _pair("numpy.random", "get_state", "set_state"),
    "random's generator": _pair("random", "getstate", "setstate"),
}
ALL = {
    "the recursion limit": _pair("sys", "getrecursionlimit", "setrecursionlimit", 1000),
    "decimal's context": _pair("decimal", "getcontext", "setcontext"),
    "csv's field size limit": _pair("csv", "field_size_limit", "field_size_limit", 128 << 10),
    "the sockets' timeout": _pair("socket", "getdefaulttimeout", "setdefaulttimeout"),
    "the locale": LibraryState(
        "locale",
        lambda locale: {
            name: locale.setlocale(getattr(locale, name))
            for name in ("LC_COLLATE", "LC_MONETARY", "LC_NUMERIC", "LC_TIME")
            if locale.setlocale(getattr(locale, name)) != "C"
        },
        lambda locale, key, value: locale.setlocale(getattr(locale, key), value),
    ),
    "IPython's options": LibraryState("IPython", _read_ipython, _write_ipython),
    "NumPy's options": LibraryState(
        "numpy", _read_numpy, lambda numpy, key, value: getattr(numpy, key)(**value)
    ),
    "pandas' options": LibraryState(
        "pandas", _read_pandas, lambda pandas, key, value: pandas.set_option(key, value)
    ),
    "Polars' config": LibraryState(
        "polars", _read_polars, lambda polars, key, value: _call(polars.Config, key, value)
    ),
    "scikit-learn's config": LibraryState(
        "sklearn",
        lambda sklearn: _changed(sklearn.get_config(), sklearn._config._global_config),
        lambda sklearn, key, value: sklearn.set_config(**{key: value}),
    ),
    "Matplotlib's rcParams": LibraryState("matplotlib", _read_matplotlib, _write_matplotlib),
    "Plotly's template": LibraryState("plotly.io._templates", _read_plotly, _write_plotly),
    "torch's options": LibraryState("torch", _read_torch, _assign),
    # From here on, they come after whatever imports a library, which may change them.
    "logging's set-up": LibraryState("logging", _read_logging, _write_logging),
    "the warning filters": LibraryState("warnings", _read_warnings, _write_warnings),
    **GENERATORS,
}
