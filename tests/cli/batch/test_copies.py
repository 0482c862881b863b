import base64
import html
import io
import json

import pytest
from PIL import Image

from nb_sandbox import Output
from nb_sandbox.cli.batch import copies, submission
from nb_sandbox.cli.batch.copies import CopyOutputs
from nb_sandbox.cli.batch.submission import Cell
from nb_sandbox.results import Failure

from .conftest import cells_of

ACTIVE = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "![](http://tracker.invalid/a.png)",
    "![a]\n\n[a]: http://tracker.invalid/a.png",
    "[a](javascript:alert(1))",
    "<pre>\n\n![](http://tracker.invalid/a.png)</pre>",
    "<style>body { background: url(http://tracker.invalid/a.png) }</style>text",
    r"$\href{javascript:alert(1)}{a}$",
    "```mermaid\ngraph TD; a\n```",
]


def copy_of(folder, *cells, **metadata):
    (folder / "in.ipynb").write_text(json.dumps({"cells": cells, "metadata": metadata}))
    (folder / "out.ipynb").write_bytes(copies.notebook(submission.read(folder / "in.ipynb").cells))
    return cells_of(folder / "out.ipynb")


def prose(source, **more):
    return {"cell_type": "markdown", "source": source, **more}


def test_a_page_made_from_a_copy_has_nothing_active(tmp_path):
    from bs4 import BeautifulSoup
    from nbconvert import HTMLExporter

    raw = {"cell_type": "raw", "source": ACTIVE[0], "metadata": {"raw_mimetype": "text/html"}}
    copy_of(tmp_path, *map(prose, ACTIVE), raw)
    text, _ = HTMLExporter(template_name="basic").from_filename(str(tmp_path / "out.ipynb"))
    page = BeautifulSoup(text, "html.parser")
    assert page.select("script, style, img[src], [onerror], a[href^=javascript], .mermaid") == []
    assert "Left out of this output" in page.text
    for hidden in page.select("code, pre"):
        hidden.decompose()
    assert "\\href" not in page.text


@pytest.mark.parametrize(
    "source", ["# Title\n\n*a* and $x^2$", "```python\nx[0]\n```", "a > b & c"]
)
def test_harmless_markdown_is_kept_as_it_is(tmp_path, source):
    assert copy_of(tmp_path, prose(source))[0].source == source


def test_links_maths_and_pasted_images_are_still_shown(tmp_path):
    image = io.BytesIO()
    Image.new("RGB", (1, 1)).save(image, "png")
    attached = {"a b.png": {"image/png": base64.b64encode(image.getvalue()).decode()}}
    source = r"[l](https://example.org) $\alpha$ ![](attachment:a%20b.png)"
    (cell,) = copy_of(tmp_path, prose(source, attachments=attached))
    for part in ('href="https://example.org"', r"$\alpha$", 'src="data:image/png;base64,'):
        assert part in html.unescape(cell.source)
    assert "attachments" not in cell


def test_old_outputs_and_metadata_are_dropped_and_ids_are_mended(tmp_path):
    code = {
        "cell_type": "code",
        "id": "same",
        "source": "'\ud800'",
        "metadata": {"trusted": "stale", "tags": ["q1", "q1", '"><stale>']},
        "outputs": [{"output_type": "display_data", "data": {"text/html": "stale"}}],
    }
    first, second = copy_of(tmp_path, code, code, widgets={"state": "stale"})
    assert (first.id, first.metadata, second.outputs) == ("same", {"tags": ["q1"]}, [])
    assert "stale" not in (tmp_path / "out.ipynb").read_text()


PICTURE = {"text/plain": "x" * 500}
FLOODS = {
    "alternating streams": [Output("stdout", "a"), Output("stderr", "b")],
    "displays": [Output("display", data=PICTURE)],
    "updates": [
        Output("display", display_id="d"),
        Output("update", data=PICTURE, display_id="d"),
    ],
}


def shown(outputs, pieces, error=None):
    cell = Cell("code", "")
    outputs.begin(cell)
    for piece in pieces:
        outputs.take(piece)
    outputs.end(error, [])
    return cell.outputs


@pytest.mark.parametrize("flood", FLOODS)
def test_no_flood_grows_a_file_past_its_budget(flood):
    outputs, error = CopyOutputs(20_000, 2000), Failure("E", "m" * 50_000, "")
    kept = [shown(outputs, FLOODS[flood] * 150, error) for _ in range(5)]
    assert len(json.dumps(kept)) < 20_000 * 10
    assert outputs.truncated


def test_an_animation_never_runs_out_of_budget():
    outputs = CopyOutputs(1000, 1000)
    frame = [Output("clear", wait=True), Output("stdout", "n"), Output("display", data=PICTURE)]
    text, picture = shown(outputs, [*frame * 500, frame[0]])
    assert (text["text"], picture["data"], outputs.truncated) == ("n", PICTURE, False)


def test_a_control_sequence_in_two_pieces_is_removed():
    pieces = [Output("stdout", "a\x1b"), Output("stdout", "]0;title\x07b")]
    assert shown(CopyOutputs(0, 0), pieces)[0]["text"] == "ab"
