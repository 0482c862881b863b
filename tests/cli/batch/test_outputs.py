import json

import pytest

from nb_sandbox import Output
from nb_sandbox.cli.batch.outputs import Outputs
from nb_sandbox.cli.batch.submission import Cell
from nb_sandbox.results import Failure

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
    outputs, error = Outputs(20_000, 2000), Failure("E", "m" * 50_000, "")
    kept = [shown(outputs, FLOODS[flood] * 300, error) for _ in range(5)]
    assert len(json.dumps(kept)) < 20_000 * 10
    assert outputs.truncated


def test_an_animation_never_runs_out_of_budget():
    outputs = Outputs(1000, 1000)
    frame = [Output("clear", wait=True), Output("stdout", "n"), Output("display", data=PICTURE)]
    text, picture = shown(outputs, [*frame * 500, frame[0]])
    assert (text["text"], picture["data"], outputs.truncated) == ("n", PICTURE, False)


def test_a_control_sequence_in_two_pieces_is_removed():
    pieces = [Output("stdout", "a\x1b"), Output("stdout", "]0;title\x07b")]
    assert shown(Outputs(0, 0), pieces)[0]["text"] == "ab"
