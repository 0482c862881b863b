"""The package and what it requires, for a machine that can't see this checkout."""

import shutil
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

import nb_sandbox


def requirements(extra=""):
    declared = map(Requirement, metadata.requires("nb-sandbox"))
    return [
        f"{each.name}{each.specifier}"
        for each in declared
        if not each.marker or each.marker.evaluate({"extra": extra})
    ]


def copy_to(folder):
    """With its metadata, which names the engines."""
    source = Path(nb_sandbox.__file__).parent
    shutil.copytree(source, folder / source.name, ignore=shutil.ignore_patterns("__pycache__"))
    installed = metadata.distribution("nb-sandbox")
    record = folder / f"nb_sandbox-{installed.version}.dist-info"
    record.mkdir()
    for name in "METADATA", "entry_points.txt":
        (record / name).write_text(installed.read_text(name))
