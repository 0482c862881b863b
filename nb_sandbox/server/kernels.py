"""``Kernels``: which of a server's kernels are sandboxed, and which one a request gets."""

from __future__ import annotations

from jupyter_client.kernelspec import KernelSpec, KernelSpecManager, NoSuchKernel
from jupyter_server.serverapp import ServerApp

from ..config.kernelspecs import KERNEL, METADATA_KEY
from ..errors import PolicyError


class Kernels:
    def __init__(self, server: ServerApp) -> None:
        # A gateway's kernels have the names that they would have here.
        local = None if server.gateway_config.gateway_enabled else server.kernel_spec_manager
        self._specs = local or KernelSpecManager(parent=server)
        self._configured = server.kernel_manager.default_kernel_name
        self._pinned: dict[str, KernelSpec | None] | None = None

    @property
    def is_enforced(self) -> bool:
        return self._pinned is not None

    def pin(self) -> dict[str, KernelSpec]:
        """From now on, read no kernelspec again and give only sandboxed kernels. Return those."""
        self._pinned = {name: self.spec(name) for name in self._specs.find_kernel_specs()}
        return {n: spec for n, spec in self._pinned.items() if spec and self.is_sandboxed(n)}

    def spec(self, name: object) -> KernelSpec | None:
        if not (name and isinstance(name, str)):
            return None
        if self._pinned is not None:
            return self._pinned.get(name.lower())
        try:
            found: KernelSpec = self._specs.get_kernel_spec(name)
        except (NoSuchKernel, OSError, ValueError):
            return None
        return found

    def is_sandboxed(self, name: object) -> bool:
        spec = self.spec(name)
        return spec is not None and METADATA_KEY in spec.metadata

    def sandboxed(self, *wanted: str | None) -> str:
        """Return the first of these that is sandboxed, or else the server's usual one."""
        for name in (*wanted, self._configured, KERNEL, *(self._pinned or ())):
            if name and self.is_sandboxed(name):
                return name.lower()
        raise PolicyError(
            "This must run in a sandbox, and Jupyter has no sandboxed kernel. "
            "Install it with: nb-sandbox setup --kernel"
        )

    def choose(self, requested: str | None, recorded: str = "") -> str | None:
        """``recorded`` is the kernel of the notebook that it is for, if that is sandboxed."""
        if not (recorded or self.is_enforced):
            return requested
        if requested and not recorded and not self._is_python(requested):
            raise PolicyError(
                f"This server runs code only in sandboxes, and has none for the kernel "
                f"{str(requested)[:80]!a}. Ask for {self.sandboxed()!a}, or for any Python kernel."
            )
        return self.sandboxed(requested, recorded)

    def _is_python(self, name: str) -> bool:
        spec = self.spec(name)
        return str(spec.language if spec else name).lower().startswith("python")
