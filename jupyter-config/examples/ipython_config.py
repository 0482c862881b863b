"""Settings for one user. %%sandbox and the "Python (sandboxed)" kernel both follow them.

Copy the lines that you want, without the #, into ~/.ipython/profile_default/ipython_config.py,
and restart the kernel. For everyone on a machine, use /etc/ipython/ipython_config.py.
"""

c = get_config()  # noqa: F821

# Limits. The timeout is for one cell, in seconds.
# c.SandboxPolicy.memory = "4g"
# c.SandboxPolicy.cpus = 4
# c.SandboxPolicy.timeout = 900

# More packages in the image. This needs Docker or Podman.
# c.SandboxPolicy.packages = ["scikit-learn", "seaborn"]

# The only hosts that code can reach.
# c.SandboxPolicy.network = ["pypi", "data.example.org"]

# A folder of yours, read-only, as /workspace/datasets.
# c.SandboxPolicy.mounts = ["~/datasets"]

# Variables to set. Nothing of your own environment enters unless it is named.
# c.SandboxPolicy.env = {"TZ": "Europe/Paris"}

# Run outputs' script with no click, and draw charts in other editors. It could send data out.
# c.SandboxPolicy.interactive_html = True
