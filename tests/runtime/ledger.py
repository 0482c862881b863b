"""What `test_threads.py` writes on both sides of two projects, and where it must still be."""

import re
from collections import defaultdict

PLACES = ["{}.txt", "deep/er/{}.txt", "{}.py", ".{}", ".hidden/{}", "ignored/{}.txt", "{}.key"]


def words_in(folder):
    return {word for path in folder.rglob("*") if path.is_file() for word in _words(path)}


def _words(path):
    return re.findall(r"(?:cell|host)\d+", path.read_text())


def _file_of(path):
    """A file keeps its number in its name, wherever it is moved."""
    return re.search(r"file\d+", path)[0]


class Ledger:
    """Each write adds a word of its own to a file. No two steps of a round have the same file."""

    def __init__(self, chance, top):
        self.chance, self.backups = chance, top / "state/backups"
        self.folders = [top / "one", top / "two"]
        for folder in self.folders:
            folder.mkdir()
            (folder / ".sandboxignore").write_text("ignored/")
        self.project = self.folders[0]
        self.inside = defaultdict(set)
        """The words at each of the sandbox's paths, after the last round."""
        self.written = defaultdict(set)
        """The words that were ever meant for each file."""
        self.owed = set()
        self.made_for = {}
        self.told = ""
        self._taken = set()

    def plan(self, step):
        """Return what the kernel needs for the step. The host's own are taken at once."""
        number, on_host = step.number, step.kind.startswith("host_")
        if step.kind == "switch":
            return str(self.other())
        found = (p.relative_to(self.project) for p in self.project.rglob("*file*"))
        paths = sorted(map(str, found) if on_host else self.inside)
        paths = [path for path in paths if _file_of(path) not in self._taken]
        if step.kind == "discard":
            # A hidden folder can only be discarded whole.
            paths = [path for path in paths if not path.startswith(".hidden/")]
        is_write = step.kind in ("write", "job", "host_write")
        if not paths or (is_write and self.chance.random() < 0.6):
            paths = [self._place(f"file{number}")]
        path = self.chance.choice(paths)
        self._taken.add(file := _file_of(path))
        target, word = self._place(f"{file}-{number}"), f"{'host' if on_host else 'cell'}{number}"
        if is_write:
            self.written[file].add(word)
        if step.kind in ("delete", "host_delete"):
            self.owed -= self.written[file]
        elif step.kind == "discard":
            self.owed -= self.written[file] - words_in(self.project)
        if on_host:
            return self._on_host(step.kind, self.project / path, self.project / target, word)
        return {
            "move": f"mkdir -p $(dirname {target}); test ! -e {path} || mv {path} {target}",
            "delete": f"rm -f {path}",
            "discard": path,
        }.get(step.kind, f"mkdir -p $(dirname {path}); echo {word} >> {path}")

    def other(self):
        return self.folders[self.project == self.folders[0]]

    def settle(self, steps, listing):
        """Take up a round, after which the sandbox had these lines of `grep`."""
        self._taken.clear()
        self.inside.clear()
        for path, _, word in (line.partition(":") for line in listing.split()):
            self.inside[path].add(word)
        has_switch = any(step.kind == "switch" for step in steps)
        for step in steps:
            if step.kind in ("write", "job") and not step.failure:
                self.owed.add(word := f"cell{step.number}")
                self.made_for[word] = None if has_switch else self.project

    def check(self, *, all_was_told):
        """A copy that a killed kernel made is named only when its folder is next used."""
        copies = [each for each in self.backups.glob("[!.]*") if each.is_dir()]
        named = [each for each in copies if str(each) in self.told or not all_was_told]
        kept = set().union(*self.inside.values(), *map(words_in, [*self.folders, *named]))
        # What a killed apply had replaced is the host's own, and may be in any copy.
        kept |= {word for each in copies for word in words_in(each) if word.startswith("host")}
        assert not self.owed - kept
        for folder in self.folders:
            assert {self.made_for.get(word) for word in words_in(folder)} <= {folder, None}

    def _place(self, name):
        return self.chance.choice(PLACES[:2] * 2 + PLACES).format(name)

    def _on_host(self, kind, path, target, word):
        if kind == "host_write":
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(path, "a") as file:
                print(word, file=file)
            self.owed.add(word)
            self.made_for[word] = self.project
        elif kind == "host_delete":
            path.unlink(missing_ok=True)
        elif path.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
