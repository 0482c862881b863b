"""A class on JupyterHub, on one machine. For a cluster, see ../kubernetes/jupyterhub_config.py.

Install nb-sandbox in the environment that the students' servers run in. Then copy these lines into
the hub's jupyterhub_config.py.
"""

c = get_config()  # noqa: F821

# Only sandboxed kernels, and no terminal. The last two stop a server that lacks nb-sandbox from
# starting, where it would ignore the first.
c.Spawner.args = [
    "--SandboxServer.enforce=True",
    "--ServerApp.jpserver_extensions=nb_sandbox.server=True",
    "--ServerApp.reraise_server_extension_failures=True",
]
# What a student has left in their own Jupyter config is not loaded.
c.Spawner.disable_user_config = True

# A sandbox lives as long as its kernel, so end kernels that have been idle for an hour.
c.Spawner.args.append("--MappingKernelManager.cull_idle_timeout=3600")

# Settings for every student's sandboxes. Neither a notebook nor a student can change them.
c.Spawner.environment.update(
    {
        # It is rootless. Whoever can reach a shared Docker daemon is root on the machine.
        "NB_SANDBOX_ENGINE": "bubblewrap",
        "NB_SANDBOX_MEMORY": "1g",
        "NB_SANDBOX_CPUS": "1",
        "NB_SANDBOX_DISK": "1g",
        "NB_SANDBOX_TIMEOUT": "30",
        # The course's data, read-only, as data/ in every notebook.
        # "NB_SANDBOX_MOUNTS": "/srv/course/data",
    }
)
