"""A real registry on the loopback of a test daemon's network, with images of one file."""

import contextlib
import gzip
import hashlib
import io
import json
import secrets
import tarfile

from tests.support import docker
from tests.support.dockerd import Service, wait_for

LOGIN = {"Username": "me", "Secret": "canary"}
_PASSWORDS = "me:$2b$04$abcdefghijklmnopqrstuuDID1/tx.qq/9b0XGGVoFA5x6CWhZpGW\n"
_TYPE = "application/vnd.docker."


class Registry:
    def __init__(self, folder):
        self.address = f"127.0.0.1:{20000 + secrets.randbelow(9999)}"
        self._store = folder / "docker/registry/v2"

    def add(self, *processors):
        """Returns the name of a new image, whose /bin/sh is no program of any processor."""
        name = secrets.token_hex(4)
        manifests = [
            self._manifest(name, each) | {"platform": {"os": "linux", "architecture": each}}
            for each in processors
        ]
        top = manifests[0]
        if len(manifests) > 1:
            top = self._document(name, "distribution.manifest.list.v2+json", manifests=manifests)
        self._link(name, "_manifests/tags/latest/current", top["digest"])
        return f"{self.address}/{name}"

    def _manifest(self, name, processor):
        file, entry = io.BytesIO(), tarfile.TarInfo("bin/sh")
        entry.size, entry.mode = 64, 0o755
        with tarfile.open(fileobj=file, mode="w") as archive:
            archive.addfile(entry, io.BytesIO(secrets.token_hex(32).encode()))
        layers = {"type": "layers", "diff_ids": [_digest(file.getvalue())]}
        config = {"os": "linux", "architecture": processor, "config": {}, "rootfs": layers}
        config["history"] = [{"created_by": "a test"}]
        return self._document(
            name,
            "distribution.manifest.v2+json",
            config=self._blob(name, "container.image.v1+json", json.dumps(config).encode()),
            layers=[self._blob(name, "image.rootfs.diff.tar.gzip", gzip.compress(file.getvalue()))],
        )

    def _document(self, name, kind, **content):
        data = json.dumps({"schemaVersion": 2, "mediaType": _TYPE + kind, **content}).encode()
        return self._blob(name, kind, data, "_manifests/revisions")

    def _blob(self, name, kind, data, place="_layers"):
        digest = _digest(data)
        folder = self._store / "blobs/sha256" / digest[7:9] / digest[7:]
        folder.mkdir(parents=True)
        (folder / "data").write_bytes(data)
        self._link(name, f"{place}/sha256/{digest[7:]}", digest)
        return {"mediaType": _TYPE + kind, "size": len(data), "digest": digest}

    def _link(self, name, place, digest):
        folder = self._store / "repositories" / name / place
        folder.mkdir(parents=True)
        (folder / "link").write_text(digest)


def _digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


@contextlib.contextmanager
def serve(folder, private=False, daemon=docker.SHARED):
    docker.settings()
    service, registry = Service(folder), Registry(folder)
    config = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(folder)}},
        "http": {"addr": registry.address},
    }
    if private:
        (folder / "passwords").write_text(_PASSWORDS)
        config["auth"] = {"htpasswd": {"realm": "test", "path": str(folder / "passwords")}}
    (folder / "config.yml").write_text(json.dumps(config))
    try:
        command = daemon.inside("docker-registry", "serve", folder / "config.yml")
        service.spawn(command, lambda: True)
        wait_for(lambda: "listening on" in (folder / "log").read_text(), "the registry")
        yield registry
    finally:
        service.stop()
