"""A running Pod, and the pipe to it.

Input goes over attach, whose end closes the program's stdin. Output can't: the runtime copies a
container's stdout into the node's log, and from there often into a log service. It doesn't log an
exec, so an exec'd process hands its own stdout to the program and then sleeps.
"""

from __future__ import annotations

import contextlib
import json
import threading
from collections.abc import Callable

from ...errors import EngineError
from ..base import Container, Ending
from . import pod
from .api import Api, Json
from .manifests import CONTAINER, PYTHON
from .stream import STDERR, STDOUT, PodStream

KEEP_ALIVE = 20.0
"""Seconds between pings. Load balancers often drop a connection after 60 silent ones."""

_TAIL = 2000

# It stays, since a runtime may end the stream with it, under a name that `pkill python` spares.
_HAND_OVER = """\
import array,os,signal,socket,time
s=socket.socket(socket.AF_UNIX)
while s.connect_ex("\\0nb-sandbox"):time.sleep(.02)
s.sendmsg([b"."],[(socket.SOL_SOCKET,socket.SCM_RIGHTS,array.array("i",[1]))])
s.close();os.close(1)
try:os.write(os.open("/proc/self/comm",os.O_WRONLY),b"nb-sandbox-pipe")
except OSError:pass
for n in 1,2,15:signal.signal(n,signal.SIG_IGN)
signal.pause()"""


class PodContainer(Container):
    """Owns the two streams to a Pod, and a thread that keeps them alive and collects stderr.

    ``remove`` deletes the Pod and whatever else this run made.
    """

    in_cluster = True

    def __init__(self, api: Api, name: str, remove: Callable[[], None]) -> None:
        self.id = f"{api.namespace}/{name}"
        self._api, self._name, self._remove = api, name, remove
        self._streams: list[PodStream] = []
        self._killed = threading.Event()
        self._unread = self._stderr = b""

    def connect(self) -> Json:
        """Open the pipe, and return what the Pod found out about itself."""
        self._input = self._open("attach", stdin="true", stderr="true")
        self._output = self._open("exec", stdout="true", command=[*PYTHON, _HAND_OVER])
        threading.Thread(target=self._watch_streams, name="nb-sandbox-pod", daemon=True).start()
        data = b""
        with contextlib.suppress(TimeoutError, ValueError, TypeError):
            while b"\n" not in data and len(data) < 4096 and (message := self._output.read(60)):
                data += message[1] if message[0] == STDOUT else b""
            line, _, self._unread = data.partition(b"\n")
            return dict(json.loads(line[:4096]))
        raise EngineError(f"The Pod started, but didn't answer. {self.explain()}")

    def _open(self, verb: str, **query: object) -> PodStream:
        stream = PodStream(self._api.connect(self._name, verb, {"container": CONTAINER, **query}))
        self._streams.append(stream)
        return stream

    def _watch_streams(self) -> None:
        """Collect stderr, and ping both streams while it is silent."""
        while True:
            try:
                message = self._input.read(KEEP_ALIVE)
            except TimeoutError:
                self._output.keep_alive()
                self._input.keep_alive()
                continue
            if message is None:
                break
            if message[0] == STDERR:
                self._stderr = (self._stderr + message[1])[-_TAIL:]
        self._input.close()
        # The last output may still be on its way. After that, half a pipe is no use.
        self._killed.wait(5)
        self._output.close()

    def receive(self) -> bytes:
        data, self._unread = self._unread, b""
        while not data and (message := self._output.read()):
            data = message[1] if message[0] == STDOUT else b""
        return data

    def send(self, data: bytes | memoryview) -> None:
        self._input.write(data)

    def kill(self) -> None:
        if self._killed.is_set():
            return
        self._killed.set()
        for stream in self._streams:
            stream.close()
        _run_with_timeout(self._remove, 8)

    def explain(self) -> Ending:
        ending = Ending("The connection to the Pod was lost, and Kubernetes doesn't answer.")

        def ask() -> None:
            nonlocal ending
            ending = pod.explain(self._api, self._name)

        _run_with_timeout(ask, 8)
        stderr = self._stderr.decode(errors="replace").strip()
        return (
            ending if stderr[-200:] in ending.text else Ending(f"{ending}\n{stderr}", ending.cause)
        )

    def disown(self) -> None:
        self._killed = threading.Event()
        self._killed.set()
        for stream in self._streams:
            stream.disown()


def _run_with_timeout(work: Callable[[], None], seconds: float) -> None:
    """Wait no longer for a cluster that hangs or refuses. The lease clears up what is left."""

    def attempt() -> None:
        with contextlib.suppress(EngineError, OSError):
            work()

    thread = threading.Thread(target=attempt, name="nb-sandbox-pod", daemon=True)
    try:
        thread.start()
    except RuntimeError:  # The interpreter is shutting down.
        attempt()
    else:
        thread.join(seconds)
