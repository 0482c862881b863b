"""What a page with the extension sends to a kernel, over the kernel's own service."""

import json
import socket
import uuid
from pathlib import Path

from nb_sandbox.notebook.panel.service import address_file


class Page:
    sandbox = None
    """The key that its requests name."""

    def __init__(self, kernel):
        self.kernel = kernel
        self.file = address_file(Path(kernel.manager.connection_file))
        self.address = json.loads(self.file.read_text())
        self.socket = socket.create_connection(("127.0.0.1", self.address["port"]), 60)
        self.lines, self.heard, self.state = self.socket.makefile(), "", {}
        self.socket.sendall(f"{self.address['server']}\n".encode())
        assert self.lines.readline().strip() == self.address["kernel"]
        self.refresh()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Return once the kernel knows that the page has gone, and so asks at the prompt again."""
        with self.socket, self.lines:
            self.socket.shutdown(socket.SHUT_WR)
            self.lines.read()

    def refresh(self):
        """Have the state sent at once."""
        self.ask("watch", on=True)

    def listen(self):
        self.heard += (line := self.lines.readline())
        message = json.loads(line)
        self.state = message.get("state", self.state)
        return message

    def until(self, condition):
        self.refresh()
        while not (found := condition(self.state)):
            self.listen()
        return found

    def ask(self, op, agreed=(), **args):
        name = uuid.uuid4().hex
        request = {"id": name, "op": op, "args": args, "agreed": agreed, "sandbox": self.sandbox}
        self.socket.sendall(json.dumps(request).encode() + b"\n")
        while (message := self.listen())["type"] != "reply" or message["id"] != name:
            pass
        return message

    def agree(self, op, **args):
        return self.ask(op, [self.ask(op, **args)["question"]["text"]], **args)

    def offers(self, code):
        """Run a cell, and return the arguments of `take_offer` for each of its buttons."""
        cell = uuid.uuid4().hex
        self.kernel.run(code, metadata={"cellId": cell})
        (run,) = self.until(
            lambda state: [
                c for c in state.get("cells", ()) if c["id"] == cell and not c["running"]
            ]
        )
        return {offer["label"]: {"cell": cell, "key": offer["key"]} for offer in run["offers"]}
