"""How the kernelspecs that ``setup`` writes are known to Jupyter's server."""

KERNEL = "nb-sandbox"
"""The name of the sandboxed kernel that the wheel ships."""
METADATA_KEY = "nb_sandbox"
"""In the metadata of every sandboxed kernel, whatever its name."""
