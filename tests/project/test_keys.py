"""Keys stay out of the project, until the person lets one in."""

import os

import pytest

from nb_sandbox import SandboxPolicy
from nb_sandbox.errors import PolicyError
from nb_sandbox.project import exclusions, folder, keys

from .conftest import listed, write


def pem(label):
    return f"-----BEGIN {label}-----\nbm90IGEga2V5\n-----END {label}-----\n"


KEY = pem("PRIVATE KEY")


def test_names_of_keys_are_told_from_data_and_code():
    named = """credentials.yaml credentials.csv rootkey.csv me_accessKeys.csv api_key.txt token.txt
        secrets.py AuthKey_A.p8 _netrc server.key.bak prod.env~ terraform.tfstate.backup ID_RSA
        credentials(1).json hf_token.txt kaggle.json.old client_secret_1.json token.pickle"""
    assert all(map(keys.is_named_as_key, ["credentials - Copy (2).json", "token copy 2.txt"]))
    other = """tokens.csv tokenizer.json keywords.txt keys.py token.py credentials.py monkey.txt
        special_tokens_map.json id_to_token.json token_1.json primary_keys.csv secret.csv"""
    assert list(filter(keys.is_named_as_key, [*named.split(), *other.split()])) == named.split()


def test_a_key_is_known_by_how_it_starts(tmp_path):
    secret = [
        *map(pem, ("RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK")),
        "\ufeff\r\n  \r\n" + pem("ENCRYPTED PRIVATE KEY").replace("\n", "\r\n"),
        KEY.encode("utf-16"),
        pem("EC PARAMETERS") + pem("EC PRIVATE KEY"),
        f"Bag Attributes\n    localKeyID: 01\n{pem('CERTIFICATE')}{KEY}",
        "---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----\n",
        "PuTTY-User-Key-File-3: ssh-ed25519\n",
        "# created: 2024\n# public key: age1x\nAGE-SECRET-KEY-1X\n",
        "# created: 2024\rAGE-SECRET-KEY-1X\r",
        '// Mine\n{"type": "authorized_user"}',
        '{\n  "type": "service_account",\n  "private_key": "-----BEGIN PRIVATE KEY-----\\n"\n}',
        bytes.fromhex("308204be020100300d06092a864886f70d0101010500"),
    ]
    other = [
        *map(pem, ("CERTIFICATE", "PUBLIC KEY", "PGP PUBLIC KEY BLOCK")),
        f"HEADER = {KEY!r}",
        f"# Keys\n\nOne looks like this:\n{KEY}",
        '{"type": "service_account", "count": 3}',
        "#" * 9000,
        "",
    ]
    for content in secret + other:
        write(tmp_path, {"file": content})
        assert keys.looks_like_key(tmp_path / "file") == (content in secret), content


def test_only_a_grant_lets_a_key_in(make_one, root, monkeypatch):
    write(root, {"deploy": KEY, ".env": "A=1\n", "token.txt": "t\n", "listed.pem": KEY})
    write(root, {".sandboxignore": "!deploy\n!token.txt\nlisted.pem", ".aws/credentials": ""})
    (root / "latest").symlink_to("deploy")
    box, wanted = make_one(project=root), "deploy latest .env token.txt listed.pem .aws/credentials"
    project = box._parts.project

    def inside():
        return box.shell(f"for f in {wanted}; do [ -f $f ] && echo $f; done").stdout.split()

    assert not inside() and project.why_left_out("latest") == exclusions.STARTS_AS_KEY
    grants = [project.key_to_let_in(path) for path in wanted.split()]
    assert grants == ["deploy", "deploy", ".env", "token.txt", "", ""]
    box.configure(key_files=["./deploy", ".env", str(root / "token.txt"), "listed.pem"])
    assert inside() == ["deploy", "latest", ".env", "token.txt"] and not box.changes()
    box.shell("echo B=2 >> .env").check()
    assert not box.apply().changes and box.apply(".env").changes
    for entry in "../key", ".aws/credentials":
        with pytest.raises(PolicyError, match="key_files has"):
            box.configure(key_files=[entry])

    # As in a copy that an earlier release made, they are inside and in the baseline.
    box.configure(key_files=[])
    assert not box.changes() and not inside() and (root / "deploy").exists()

    for path in root.rglob("*"):
        os.utime(path, (1, 1))
    box.shell("true")
    read, starts_as_key = [], folder.starts_as_key
    monkeypatch.setattr(folder, "starts_as_key", lambda p: read.append(p) or starts_as_key(p))
    write(root, {"helper.py": KEY})
    box.configure(timeout=77)
    assert not box.shell("test -e helper.py").success and not listed(box)
    assert set(read) == {str(root / "helper.py")}


def test_an_ignore_file_that_would_never_end_is_refused(root):
    os.mkfifo(root / ".sandboxignore")
    with pytest.raises(PolicyError, match="Can't read"):
        exclusions.Exclusions(root, SandboxPolicy()).reload()
