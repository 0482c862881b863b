"""The public classes: ``Sandbox``, ``AsyncSandbox``, ``SandboxPool``, ``Proxy`` and ``Job``."""
