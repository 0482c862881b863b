import argparse
import csv
import io
import json
import zipfile

import nbformat
from nbformat import v4

from nb_sandbox import SandboxPolicy
from nb_sandbox.cli import batch
from tests.conftest import settings_for


def notebook(*cells, **metadata):
    made = [v4.new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    return v4.writes(v4.new_notebook(cells=made, metadata=metadata))


def run(*words, **settings):
    """The command's exit status."""
    parser = argparse.ArgumentParser()
    batch.add_arguments(parser)
    policy = SandboxPolicy(**(settings_for("bubblewrap") | settings))
    return batch.main(parser.parse_args(list(map(str, words))), policy)


def summary(folder):
    return json.loads((folder / "summary.json").read_text())["files"]


def cells_of(path):
    """Validated as it is, before nbformat can mend anything."""
    document = json.loads(path.read_bytes())
    assert not list(nbformat.validator.iter_validate(document))
    assert len({cell["id"] for cell in document["cells"]}) == len(document["cells"])
    return nbformat.from_dict(document).cells


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


def scores(folder):
    """Each student's tests, by name."""
    return {
        entry["student"]: {test["name"]: test for test in entry["tests"]}
        for entry in summary(folder)
    }


def table(folder):
    with open(folder / "summary.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()
