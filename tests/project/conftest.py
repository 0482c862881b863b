import os

import pytest


def write(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content.encode() if isinstance(content, str) else content)


def tree(root):
    """Every file under a host folder, hidden ones too, with its bytes or a link's target."""
    return {
        path.relative_to(root).as_posix(): os.readlink(path)
        if path.is_symlink()
        else path.read_bytes()
        for path in root.rglob("*")
        if path.is_symlink() or path.is_file()
    }


def listed(box):
    return {change.path: change.kind for change in box.changes()}


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "project"
    write(folder, {"sales.csv": "a,b\n1,2\n", "helper.py": "RATE = 1\n", "data/raw.txt": "raw\n"})
    (folder / "out").mkdir()
    return folder
