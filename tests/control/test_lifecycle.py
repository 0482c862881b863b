"""Which settings a restart takes up."""

from nb_sandbox.control import lifecycle, settings
from nb_sandbox.control.commands import Context, Speaker
from nb_sandbox.control.layers import Layers


def test_a_click_on_restart_puts_back_nothing_that_is_revoked_meanwhile(make_one, monkeypatch):
    box = make_one()
    line = Context(box, settings=Layers(box, box.policy))
    settings.allow(line, ["a.example.test"])
    monkeypatch.setattr(box, "restart", lambda: settings.revoke(line, ["a.example.test"]))
    lifecycle.restart(Context(box, Speaker.CLICK, lambda _: True, line.settings))
    assert not box.policy.network


def test_a_typed_restart_leaves_settings_that_no_longer_start(make_one, tmp_path):
    (folder := tmp_path / "data").mkdir()
    box = make_one(mounts=[folder]).start()
    folder.rmdir()
    kept = Layers(box, box.policy.replace(mounts=[]))
    lifecycle.restart(Context(box, settings=kept))
    assert box.status().state == "idle" and not box.policy.mounts
