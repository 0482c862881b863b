def test_a_read_only_package_is_compiled_once_and_again_after_an_edit(make, tmp_path):
    folder = tmp_path / "site-packages"
    folder.mkdir()
    module = folder / "slow.py"
    module.write_text("value = 1\n")
    box = make(mounts=[f"{folder}:/opt/site-packages"])
    use = "import sys; sys.path.append('/opt/site-packages'); import slow; slow.value"
    kept = "find ~/.cache/nb-sandbox/bytecode/opt -name 'slow.*.pyc' -printf '%i %T@'"

    assert box.run(use).check().value_repr == "1"
    first = box.shell(kept).check().stdout
    assert first and [path.name for path in folder.iterdir()] == ["slow.py"]

    box.restart()
    assert box.run(use).check().value_repr == "1"
    assert box.shell(kept).stdout == first

    module.write_text("value = 22\n")
    box.restart()
    assert box.run(use).check().value_repr == "22"
