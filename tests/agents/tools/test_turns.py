"""The tools by which a model marks a point, and goes back to it."""

TURN_NAMES = ["mark_point", "show_changes", "go_back"]


def test_a_model_sees_its_changes_masked_and_takes_them_back(make_one, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "very-private-value")
    box = make_one(forward_env=["MY_TOKEN"])
    tools = box.tools(turns=True, max_chars=1000)
    for name in TURN_NAMES[1:]:
        assert tools.call(name).text == "No point is marked now. Mark one with mark_point."
    tools.call("run_python", {"code": "rate = 1"}), tools.call("mark_point")
    assert tools.call("show_changes", {"paths": []}).text == "No file has changed since the point."
    tools.call("run_python", {"code": "rate = 2"})
    tools.call("run_shell", {"command": "echo $MY_TOKEN > a.txt; seq 999 > $MY_TOKEN.txt"})
    text = tools.call("show_changes").text
    assert text.startswith("a.txt (added), ***.txt (added)\n") and len(text) <= 1000
    assert "+***\n" in tools.call("show_changes", {"paths": ["a.txt"]}).text
    assert tools.call("show_changes", {"paths": ["/etc"]}).is_error
    text = tools.call("go_back").text
    assert "Taken back: a.txt (added), ***.txt (added)." in text and "may stand for" in text
    assert box.get("rate") == 1 and box.shell("ls").stdout == ""
    taken_back = [each.command[:8] for each in box.history() if each.status == "undone"]
    assert taken_back == ["rate = 2", "echo $MY"] and box.history()[-2].command == "go_back"
    assert "very-private" not in str(box.history())
    box.reset()
    assert tools.call("go_back").is_error


def test_a_model_cannot_end_the_programs_turn_unless_it_may(make_one):
    box = make_one()
    turn = box.turn()
    assert box.tools().call("mark_point").is_invalid and turn.changes() == []
    with turn:
        assert box.tools(turns=True).call("mark_point").is_error
    assert turn.rollback().changes == ()
