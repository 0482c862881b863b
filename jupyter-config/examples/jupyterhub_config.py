"""A class on JupyterHub, on one machine. For a cluster, see ../kubernetes/jupyterhub_config.py.

Install nb-sandbox in the environment that the students' servers run in. Then copy the lines that
you want, without the #, into the hub's jupyterhub_config.py.
"""

c = get_config()  # noqa: F821

# Settings for every student's sandboxes. A notebook in the sandboxed kernel can't change them.
# The engine is rootless, since whoever can reach a shared Docker daemon is root on the machine.
# c.Spawner.environment.update({"NB_SANDBOX_ENGINE": "bubblewrap"})
# c.Spawner.environment.update({"NB_SANDBOX_MEMORY": "1g", "NB_SANDBOX_CPUS": "1"})
# c.Spawner.environment.update({"NB_SANDBOX_DISK": "1g", "NB_SANDBOX_TIMEOUT": "30"})

# The course's data, read-only, as data/ in every notebook.
# c.Spawner.environment.update({"NB_SANDBOX_MOUNTS": "/srv/course/data"})

# Offer only the sandboxed kernel, and no terminal.
# c.Spawner.args.append("--KernelSpecManager.allowed_kernelspecs=nb-sandbox")
# c.Spawner.args.append("--MappingKernelManager.default_kernel_name=nb-sandbox")
# c.Spawner.args.append("--ServerApp.terminals_enabled=False")

# A sandbox lives as long as its kernel, so end kernels that have been idle for an hour.
# c.Spawner.args.append("--MappingKernelManager.cull_idle_timeout=3600")
