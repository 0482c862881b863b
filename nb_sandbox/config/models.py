"""The host's Hugging Face cache: which models it holds, and the mounts that show one of them.

A mounted link is followed inside the sandbox, so it leads only to what is mounted too.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ..errors import PolicyError
from .destinations import destinations
from .hosts import AllowList, entries_of
from .mounts import HOME, Mount
from .policy import MODEL_ID, SandboxPolicy

HUB = f"{HOME}/.cache/huggingface/hub"

_DEFAULT_OWNERS = ("", "sentence-transformers/", "cross-encoder/")
"""sentence-transformers puts these before a name that has no owner."""
_SHARED_BLOB = re.compile(r"\.\./\.\./(blobs/[0-9a-f]{2}/[0-9a-f]{64})")
"""A large file may be a link into a store that all models share."""


def host_cache() -> Path:
    """Where huggingface_hub keeps it."""
    get = os.environ.get
    home = get("HF_HOME") or os.path.join(get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    path = get("HF_HUB_CACHE") or get("HUGGINGFACE_HUB_CACHE") or os.path.join(home, "hub")
    return Path(os.path.realpath(os.path.expandvars(os.path.expanduser(path))))


def first_cached(names: Iterable[str], skip: Iterable[str] = ()) -> str | None:
    """Return the id of the first model that is so named. The names may be hostile."""
    cache = host_cache()
    try:
        listed = set(os.listdir(cache)).difference(map(_folder_name, skip))
    except OSError:
        return None
    for model in (owner + name for name in names for owner in _DEFAULT_OWNERS):
        name = _folder_name(model)
        if name in listed and MODEL_ID.fullmatch(model) and _holds_a_model(cache / name):
            return model
    return None


def mounts(models: Iterable[str]) -> list[Mount]:
    """Each model's folder, and its own files of the shared store."""
    found = []
    for model in models:
        cache, name = host_cache(), _folder_name(model)
        if _is_link(cache / name):
            raise PolicyError(
                f"Can't share the model {model}: {cache / name} is a link, which could lead to "
                "other files. Put the folder itself there, or set HF_HUB_CACHE to where it is."
            )
        if not _holds_a_model(cache / name):
            other = first_cached([model])
            fix = f"Download it outside the sandbox with: hf download {model}"
            raise PolicyError(
                f"The model {model} is not in the Hugging Face cache at {cache}. "
                + (f"Write its whole id: {other}" if other else fix)
            )
        inside = [name, *_shared_blobs(cache / name)]
        found += [Mount(cache / path, f"{HUB}/{path}") for path in inside]
    return list(dict.fromkeys(found))


def variables(policy: SandboxPolicy) -> dict[str, str]:
    """Unless they are offline, the libraries fail on the proxy's refusal, and try no cache."""
    if not policy.models:
        return {}
    return {"HF_HUB_CACHE": HUB} | ({} if reaches_hub(policy) else {"HF_HUB_OFFLINE": "1"})


def reaches_hub(policy: SandboxPolicy) -> bool:
    entries = [*entries_of(policy.network), *(to.entry for _, to in destinations(policy.secrets))]
    return bool(policy.engine_network) or AllowList.of(entries).names("huggingface.co", 443)


def _folder_name(model: str) -> str:
    return f"models--{model.replace('/', '--')}"


def _is_link(path: Path) -> bool:
    """Or lies behind one."""
    return Path(os.path.realpath(path)) != path


def _holds_a_model(folder: Path) -> bool:
    try:
        return not _is_link(folder) and any(folder.glob("snapshots/*/*"))
    except OSError:
        return False


def _shared_blobs(folder: Path) -> list[str]:
    links = (blob.readlink().as_posix() for blob in folder.glob("blobs/*") if blob.is_symlink())
    paths = [match[1] for match in map(_SHARED_BLOB.fullmatch, links) if match]
    cache = folder.parent
    return [path for path in paths if os.path.isfile(cache / path) and not _is_link(cache / path)]
