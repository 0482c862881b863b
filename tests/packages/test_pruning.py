"""``nb-sandbox prune`` and the cache of packages."""

import io

from nb_sandbox.cli import main
from tests.conftest import settings_for
from tests.packages.conftest import notebook


def test_prune_empties_the_cache_and_asks_first(world, tmp_path, capsys, monkeypatch):
    world.add("pruned")
    settings = settings_for("bubblewrap")
    with notebook(settings, name="user", state_dir=tmp_path) as box:
        box.run("import pruned").check()
    (cached,) = tmp_path.glob("packages-*/*/pruned-*")
    prune = ["prune", "--state-dir", str(tmp_path)]
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    for sparing in ["user", "--yes"], ["--older-than", "1", "--yes"], []:
        main([*prune, *sparing])
        assert cached.exists()
    assert "Cached packages, which are fetched again when needed: 1 (" in capsys.readouterr().out
    assert main([*prune, "--yes"]) == 0 and not cached.exists()
