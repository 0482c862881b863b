import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from nb_sandbox.cli.setup import kernelspec
from tests.support.lab import running_browser, running_lab

WAIT_BRIEFLY = "; import nb_sandbox.notebook.kernel.kernel as k; k.ANSWER_SECONDS = 3; main()"


# Not for the session: Playwright keeps an event loop running in this thread until it is stopped,
# and no async test can run meanwhile.
@pytest.fixture(scope="package")
def browser():
    with running_browser() as running:
        yield running


@pytest.fixture(scope="package")
def lab(browser, tmp_path_factory):
    """Its kernel `impatient` is the sandboxed one, but waits only 3 s for an answer."""
    home, spec = tmp_path_factory.mktemp("lab"), kernelspec(sys.executable, "impatient", [])
    spec["argv"] = [word.replace("; main()", WAIT_BRIEFLY) for word in spec["argv"]]
    (home / "data/kernels/impatient").mkdir(parents=True)
    (home / "data/kernels/impatient/kernel.json").write_text(json.dumps(spec))
    with running_lab(browser, home) as running:
        yield running


class Listener(ThreadingHTTPServer):
    """Records the path of every request made to it."""

    def __init__(self):
        paths = self.paths = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                paths.append(self.path)
                self.send_response(200)
                self.end_headers()

            do_POST = do_GET

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"


@pytest.fixture
def listener():
    with Listener() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
