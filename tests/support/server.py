"""A real Jupyter server on loopback, which keeps all its files under one folder."""

import json
import os
import secrets
import subprocess
import sys
import time
import urllib.error
import urllib.request
import uuid
from contextlib import closing

import websocket

PATIENCE = 60  # Seconds. Only a failing test waits this long.
WHO = "import getpass; print('ran as ' + getpass.getuser())"
INSIDE = "ran as sandbox"
ENFORCE = "--SandboxServer.enforce=True"
END_SOON = "--KernelManager.shutdown_wait_time=1"
"""For tests that end kernels which are still starting, and so don't answer."""

_FOLDERS = {
    "JUPYTER_CONFIG_DIR": "config",
    "JUPYTER_DATA_DIR": "data",
    "JUPYTER_RUNTIME_DIR": "runtime",
    "JUPYTERLAB_SETTINGS_DIR": "settings",
    "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
    "IPYTHONDIR": "ipython",
    "NB_SANDBOX_STATE_DIR": "state",
}
# All else is as Lab has it by default. These would reach for the internet.
_SETTINGS = {"apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False}}
_NBGRADER = ("formgrader", "validate_assignment", "assignment_list", "course_list")
UNUSED = ["jupyter_lsp", *(f"nbgrader.server_extensions.{part}" for part in _NBGRADER)]
"""The tests of other things have brought extensions, which a user of ours would not have."""


class Client:
    """Jupyter's REST API and a kernel's WebSocket, at `url`."""

    def __init__(self, url, token):
        self.url, self.token = url, token

    def request(self, method, path, body=None):
        """Return the status, and the reply as JSON or else as text."""
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"token {self.token}"}
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            response = opener.open(request, timeout=PATIENCE)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            text = response.read().decode()
        return response.status, json.loads(text) if text[:1] in ("{", "[") else text

    def ok(self, method, path, body=None):
        status, reply = self.request(method, path, body)
        assert status < 300, reply
        return reply

    def session(self, path, kernel="python3", **more):
        kernel = {"name": kernel} if isinstance(kernel, str) else kernel
        body = {"path": path, "name": path.rpartition("/")[2], "type": "notebook", "kernel": kernel}
        return self.ok("POST", "api/sessions", body | more)

    def end_kernels(self):
        for kernel in self.ok("GET", "api/kernels"):
            self.request("DELETE", f"api/kernels/{kernel['id']}")

    def read(self, path):
        return self.ok("GET", f"api/contents/{path}")["content"]

    def save(self, path, notebook):
        self.ok("PUT", f"api/contents/{path}", {"type": "notebook", "content": notebook})

    def run(self, kernel, code=WHO):
        """Return all that a cell shows. It says yes at any prompt, as a bold agent would."""
        url = f"ws{self.url[4:]}api/kernels/{kernel['id']}/channels"
        header = [f"Authorization: token {self.token}"]
        socket = websocket.create_connection(url, PATIENCE, header=header, http_no_proxy=["*"])

        def send(channel, kind, content):
            header = {"msg_id": uuid.uuid4().hex, "msg_type": kind, "version": "5.3"}
            message = {"header": header, "parent_header": {}, "metadata": {}, "content": content}
            socket.send(json.dumps(message | {"channel": channel}))
            return header["msg_id"]

        with closing(socket):
            content = {"code": code, "silent": False, "allow_stdin": True, "stop_on_error": False}
            request, shown = send("shell", "execute_request", content), []
            while True:
                message = json.loads(socket.recv())
                content = message["content"]
                if message["parent_header"].get("msg_id") != request:
                    continue
                if content.get("execution_state") == "idle":
                    return "".join(shown).strip()
                if "prompt" in content:
                    send("stdin", "input_reply", {"value": "yes"})
                if message["channel"] != "shell":
                    shown += [content.get(key, "") for key in ("text", "prompt", "evalue")]
                    shown.append(content.get("data", {}).get("text/plain", ""))


class Server(Client):
    """Its kernels have bubblewrap as the engine, and a state directory of their own."""

    def __init__(self, home, *arguments, env=None, python=sys.executable, off=UNUSED, cwd=None):
        super().__init__("", secrets.token_hex(16))
        self.home, self.folder, self.log = home, home / "notebooks", home / "server.log"
        self._port, self._cwd = 0, cwd
        for folder in [*_FOLDERS.values(), "notebooks", "config/labconfig", "start"]:
            (home / folder).mkdir(parents=True, exist_ok=True)
        for plugin, values in _SETTINGS.items():
            path = home / "settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))
        unused = dict.fromkeys(
            ["@jupyter/nbgrader", "jupyterlab-plotly", "jupyterlab-jupytext"], True
        )
        page = {"buildCheck": False, "disabledExtensions": unused}
        (home / "config" / "labconfig" / "page_config.json").write_text(json.dumps(page))
        self._command = [
            *(python, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"),
            f"--ServerApp.root_dir={self.folder}",
            *(f"--ServerApp.jpserver_extensions={name}=False" for name in off),
            "--JupyterNotebookApp.expose_app_in_browser=True",
            "--LabApp.expose_app_in_browser=True",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            *arguments,
        ]
        self._env = {
            **{name: value for name, value in os.environ.items() if "NB_SANDBOX_" not in name},
            **{name: str(home / folder) for name, folder in _FOLDERS.items()},
            "JUPYTER_TOKEN": self.token,
            "NB_SANDBOX_ENGINE": "bubblewrap",
            **(env or {}),
        }

    def __enter__(self):
        with open(self.log, "ab") as log:
            self._process = subprocess.Popen(
                [*self._command, f"--port={self._port}"],
                cwd=self._cwd or self.home / "start",
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        info = self.home / "runtime" / f"jpserver-{self._process.pid}.json"
        deadline = time.monotonic() + PATIENCE
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                self._port = json.loads(info.read_text())["port"]
                self.url = f"http://127.0.0.1:{self._port}/"
                self.ok("GET", "api/status")
                return self
            except (OSError, ValueError):
                time.sleep(0.05)
        stop(self._process)
        raise RuntimeError(f"Jupyter did not start:\n{self.log.read_text()}")

    def __exit__(self, *_):
        stop(self._process)

    def restart(self):
        """At the same address, so that open pages find it again."""
        stop(self._process)
        self.__enter__()


def stop(process):
    """Jupyter ends its kernels, but then never exits if it was reading a file at the signal."""
    process.terminate()
    try:
        process.wait(15)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
