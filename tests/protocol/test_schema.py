"""A message is checked, bounded and masked by its declaration, and can't be changed."""

import json

import pytest

from nb_sandbox.client.masks import Masks
from nb_sandbox.protocol import messages, schema, wire, worker_messages

FOLDER = messages.Folder(
    path="/a", entries=[messages.FolderEntry(name="b", is_folder=False, size=1)], total=1
)


def decode(message, masks=schema.NO_CLEANING, **changes):
    payload = json.dumps(json.loads(message.encode()) | changes).encode()
    return schema.decode(payload, [type(message)], masks)


def test_a_message_comes_back_frozen():
    folder = decode(FOLDER)
    assert (folder.path, folder.entries[0].name, type(folder.entries)) == ("/a", "b", tuple)
    with pytest.raises(AttributeError):
        folder.path = "/b"


@pytest.mark.parametrize(
    "changes",
    [
        {"type": "Done"},
        {"path": None},
        {"path": 1},
        {"total": -1},
        {"total": True},
        {"total": 1.0},
        {"total": 1 << 63},
        {"entries": {}},
        {"entries": [["b", False, 1]]},
        {"entries": [{"type": "FolderEntry", "name": "b", "is_folder": 0, "size": 1}]},
    ],
    ids=str,
)
def test_a_field_of_another_type_or_range_is_a_protocol_error(changes):
    with pytest.raises(wire.ProtocolError):
        decode(FOLDER, **changes)


def test_text_and_lists_are_cut_to_their_limits():
    entry = json.loads(FOLDER.entries[0].encode())
    folder = decode(FOLDER, path="x" * 10**5, entries=[entry] * 5000)
    assert (len(folder.path), len(folder.entries)) == (4096, messages.MAX_ENTRIES)


def test_text_is_masked_before_it_is_cut_and_a_path_is_left_exact():
    masks = Masks({"KEY": "hunter22"})
    raised = worker_messages.Raised(
        name="x" * 96 + "hunter22", message="a\x1b]0;t\x07 hunter22\n", traceback="", exit_status=1
    )
    found = decode(raised, masks)
    assert (found.name, found.message) == ("x" * 96 + "***", "a ***\n")
    assert decode(FOLDER, masks, path="/hunter22\n").path == "/hunter22\n"
    assert decode(worker_messages.ValueRefused(reason="a\nb\u202e")).reason == "a\ufffdb\ufffd"


def test_a_message_cannot_be_made_with_a_missing_or_unknown_field():
    for fields in ({}, {"path": "a", "colour": "red"}):
        with pytest.raises(TypeError, match="has the fields path"):
            messages.ReadFile(**fields)
