"""JupyterHub with KubeSpawner: each user's sandboxes run beside their notebook, in their namespace.

The role lets its holder enter every Pod of a namespace, so students must not share one. Make the
namespaces before the class, from user names in lower-case letters and digits:

    while read -r user; do
        kubectl create namespace "class-$user"
        kubectl label namespace "class-$user" pod-security.kubernetes.io/enforce=restricted
        kubectl apply -n "class-$user" -f rbac.yaml -f network-policy.yaml -f quota.yaml
    done < roster.txt

The hub then needs its usual rights in all of them, and the right to create namespaces. With the
Zero to JupyterHub chart, put these lines in `hub.extraConfig`, and turn off
`singleuser.cloudMetadata.blockWithIptables`, whose privileged container the namespaces refuse.
The notebooks' Pods then need a NetworkPolicy of your own, which must let them reach the API server.
"""

c = get_config()  # noqa: F821

c.KubeSpawner.enable_user_namespaces = True
c.KubeSpawner.user_namespace_template = "class-{username}"

# The notebook's image has nb-sandbox with its kubernetes extra, and holds the role. Sandboxes get
# no token. Keep the home folder on a volume: it records which claim is whose.
c.KubeSpawner.service_account = "nb-sandbox"

# The notebook must meet the restricted standard and the quota too.
c.KubeSpawner.uid = 1000
c.KubeSpawner.container_security_context = {
    "runAsNonRoot": True,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}
c.KubeSpawner.cpu_guarantee, c.KubeSpawner.cpu_limit = 0.1, 2
c.KubeSpawner.mem_guarantee, c.KubeSpawner.mem_limit = "512M", "2G"

# Only sandboxed kernels, and no terminal, so a student's code never holds the role. The last two
# stop a server that lacks nb-sandbox from starting, where it would ignore the first. Arguments need
# a command, which would otherwise be the image's own.
c.KubeSpawner.cmd = ["jupyterhub-singleuser"]
c.KubeSpawner.args = [
    "--SandboxServer.enforce=True",
    "--ServerApp.jpserver_extensions=nb_sandbox.server=True",
    "--ServerApp.reraise_server_extension_failures=True",
]
c.KubeSpawner.disable_user_config = True

# Settings for every student's sandboxes. The quota bounds how many there can be.
c.KubeSpawner.environment.update(
    {
        "NB_SANDBOX_ENGINE": "kubernetes",
        # Any image with Python. Add IPython and the course's libraries.
        "NB_SANDBOX_IMAGE": "registry.example.org/class/sandbox:1",
        "NB_SANDBOX_MEMORY": "1g",
        "NB_SANDBOX_CPUS": "1",
        "NB_SANDBOX_DISK": "1g",
        # What the scheduler reserves for each sandbox.
        "NB_SANDBOX_ENGINE_OPTIONS": "memory_request=256m cpu_request=0.1",
    }
)
