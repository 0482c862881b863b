"""What the server gives a page of a notebook, and what it writes back."""

import json
import shutil
from pathlib import Path

import nbformat
import pytest
from nbformat import v4

from nb_sandbox.displays import PAGE
from nb_sandbox.server import documents
from nb_sandbox.storage.known_notebooks import KnownNotebooks, NotebookEntry
from tests.support import stranger
from tests.support.installs import plain_install
from tests.support.server import Server

FRAME = '<iframe sandbox="allow-scripts" srcdoc="a chart"></iframe>'


def put(server, path, notebook, kernel="nb-sandbox"):
    (server.folder / path).write_text(json.dumps(notebook))
    server.session(path, kernel)


def on_disk(server, path):
    return nbformat.read(server.folder / path, nbformat.NO_CONVERT)


def acted_on(value):
    """All of a served notebook but what is withheld, or waits for a click."""
    if isinstance(value, dict):
        inert = documents.WITHHELD, PAGE
        return {key: acted_on(each) for key, each in value.items() if key not in inert}
    return list(map(acted_on, value)) if isinstance(value, list) else value


def with_frame():
    output = v4.new_output("display_data", {"text/html": FRAME})
    return v4.new_notebook(cells=[v4.new_code_cell("chart", execution_count=1, outputs=[output])])


def marked(server, path):
    stamp = server.ok("GET", f"nb-sandbox/notebooks/{path}")["stamp"]
    tags = [cell["metadata"].get(documents.MARK, "") for cell in server.read(path)["cells"]]
    assert all(tag.startswith(stamp) for tag in tags if tag)
    return [bool(tag) for tag in tags]


def save_as_a_page(server, path, notebook):
    stamp = server.ok("GET", f"nb-sandbox/notebooks/{path}")["stamp"]
    notebook.cells[0].metadata[documents.MARK] = f"{stamp}:1"
    server.save(path, notebook)


def test_nothing_that_runs_is_served_and_the_file_loses_nothing(server):
    original = stranger.notebook()
    put(server, "whole.ipynb", original)
    server.ok("POST", "api/contents/whole.ipynb/trust")
    for _ in range(2):
        served = server.read("whole.ipynb")
        shown = acted_on(served)
        assert shown["metadata"].keys() == {"kernelspec", "language_info"}
        assert shown["cells"][1]["metadata"] == {"tags": ["mine"], "trusted": True}
        outputs = json.dumps(shown["cells"][1]["outputs"])
        assert "a saved table" in outputs and stranger.PIXEL in outputs
        assert not any(word in outputs for word in ("onerror", "<script", 'vnd.vega.v5+json":'))
        assert (
            "RAN" not in json.dumps(shown["cells"][1]["outputs"][1]) and "model_id" not in outputs
        )
        server.save("whole.ipynb", served)
    saved = on_disk(server, "whole.ipynb")
    assert saved.metadata.pop("kernelspec").name == "nb-sandbox"
    del original.metadata["kernelspec"], original.cells[1].metadata[documents.MARK]
    assert saved == original


def test_a_save_does_not_sign_the_strangers_outputs(server):
    put(server, "unsigned.ipynb", stranger.notebook())
    served = server.read("unsigned.ipynb")
    server.ok("DELETE", "nb-sandbox/notebooks/unsigned.ipynb")
    served["metadata"]["kernelspec"] = stranger.notebook().metadata.kernelspec
    server.save("unsigned.ipynb", served)
    cell = server.read("unsigned.ipynb")["cells"][1]
    assert "<script" in json.dumps(cell["outputs"]) and cell["metadata"]["trusted"] is False


def test_a_file_that_names_the_sandboxed_kernel_is_served_the_same_way(server):
    notebook = stranger.notebook()
    notebook.metadata.kernelspec.name = "nb-sandbox"
    (server.folder / "named.ipynb").write_text(json.dumps(notebook))
    assert "widgets" not in server.read("named.ipynb")["metadata"]


@pytest.mark.parametrize(
    "output",
    [
        {"output_type": "update_display_data", "data": {"text/html": "<script>1</script>"}},
        {"output_type": "display_data", "data": {"text/html": ["<scr", "ipt>"]}, "metadata": 5},
        {"output_type": "display_data", "data": {"text/html": {"a": "<script>"}}, "metadata": {}},
        {
            "output_type": "display_data",
            "data": {"text/plain": "x"},
            "metadata": {
                documents.WITHHELD: {"data": {"text/html": "<script>"}, "same": [], "metadata": {}}
            },
        },
    ],
)
def test_an_output_that_breaks_the_format_is_withheld_too(server, output):
    notebook = with_frame()
    notebook.cells[0]["outputs"] = [output]
    put(server, "odd.ipynb", notebook)
    for _ in range(2):
        served = server.read("odd.ipynb")
        assert "<script" not in json.dumps(acted_on(served))
        server.save("odd.ipynb", served)
    assert "<script" in json.dumps(on_disk(server, "odd.ipynb"))


def test_past_its_time_a_notebooks_outputs_show_as_text(monkeypatch):
    monkeypatch.setattr(documents, "MAX_CPU_SECONDS", -1)
    notebook = stranger.notebook()
    outputs = json.dumps(notebook.cells[1].outputs, sort_keys=True)
    documents.add_marks(notebook, (), "")
    documents.withhold(notebook)
    assert all(output.data.keys() == {"text/plain"} for output in notebook.cells[1].outputs)
    documents.restore(notebook)
    assert json.dumps(notebook.cells[1].outputs, sort_keys=True) == outputs


def test_only_a_marked_output_is_served_as_it_is(server):
    put(server, "own.ipynb", with_frame())
    assert FRAME not in str(acted_on(server.read("own.ipynb")))
    server.save("own.ipynb", server.read("own.ipynb"))
    assert on_disk(server, "own.ipynb").metadata.keys() == {"kernelspec"}
    save_as_a_page(server, "own.ipynb", with_frame())
    assert server.read("own.ipynb")["cells"][0]["outputs"] == with_frame().cells[0].outputs
    copy = server.ok("POST", "api/contents", {"copy_from": "own.ipynb"})["path"]
    assert marked(server, "own.ipynb") == marked(server, copy) == [True]
    assert documents.MARK not in (server.folder / copy).read_text()


def test_no_file_and_no_other_client_makes_a_mark(server):
    path = "host.ipynb"
    save_as_a_page(server, path, with_frame())
    assert marked(server, path) == [True]
    served = server.read(path)

    (server.folder / "forged.ipynb").write_text(json.dumps(served))
    assert marked(server, "forged.ipynb") == [False]
    changed = on_disk(server, path)
    changed.cells[0].source = "on the host"
    nbformat.write(changed, server.folder / path)
    assert marked(server, path) == [False]

    served["cells"][0]["outputs"] = [v4.new_output("stream", text="from the host")]
    server.save(path, served)
    assert marked(server, path) == [False]
    server.save(path, with_frame())
    assert marked(server, path) == [False]


def test_the_first_format_of_the_record_is_read(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "stored/known-notebooks-1", tmp_path / "notebooks")
    found = KnownNotebooks(tmp_path).find("/course/lesson.ipynb")
    assert found == NotebookEntry("nb-sandbox", ("0123456789abcdef0123456789abcdef",))


def test_jupytext_writes_a_sandboxed_notebook_only_beside_itself(tmp_path):
    with (
        plain_install() as python,
        Server(tmp_path, python=python) as server,
    ):
        (server.folder / "startup").mkdir()
        (server.folder / "theirs").mkdir()
        notebook = stranger.notebook()
        notebook.metadata.jupytext = {"formats": "theirs///ipynb,startup///py"}
        put(server, "theirs/far.ipynb", notebook)
        for method, body in (("GET", None), ("PUT", {"type": "notebook", "content": notebook})):
            status, reply = server.request(method, "api/contents/theirs/far.ipynb", body)
            assert status == 403 and "another folder" in str(reply)
        assert not any((server.folder / "startup").iterdir())

        notebook.metadata.jupytext = {"formats": "ipynb,py:percent"}
        put(server, "theirs/near.ipynb", notebook)
        server.save("theirs/near.ipynb", server.read("theirs/near.ipynb"))
        assert "widgets" not in server.read("theirs/near.ipynb")["metadata"]
        script = (server.folder / "theirs/near.py").read_text()
        assert "ran as" in script and documents.WITHHELD not in script
