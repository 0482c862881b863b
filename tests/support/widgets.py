"""A page's side of the widget protocol, over a real kernel."""

import queue
import re
import time

VIEW = "application/vnd.jupyter.widget-view+json"


class WidgetPage:
    """Keeps each model's state, and moves captured output into `Output` widgets as a page does."""

    def __init__(self, kernel, header=""):
        self.kernel, self.header = kernel, header
        self.models, self.captured, self.count = {}, {}, 0

    def run(self, code):
        """Return the text that no widget captured."""
        code = code if code.startswith("%") else self.header + code
        request = self.kernel.client.execute(code, stop_on_error=False)
        text = self._until_idle(request)
        self.status = self.kernel.client._recv_reply(request, timeout=30)["content"]["status"]
        return text

    def find(self, model, **state):
        """The id of the latest such model."""
        wanted = {"_model_name": f"{model}Model", **state}
        return [name for name, own in self.models.items() if wanted.items() <= own.items()][-1]

    def state(self, model, **state):
        return self.models[self.find(model, **state)]

    def send(self, name, data, buffers=()):
        client = self.kernel.client
        message = client.session.msg("comm_msg", {"comm_id": name, "data": data})
        client.session.send(client.shell_channel.socket, message, buffers=list(buffers))
        return self._until_idle(message["header"]["msg_id"])

    def set(self, name, **state):
        self.models[name].update(state)
        return self.send(name, {"method": "update", "state": state, "buffer_paths": []})

    def click(self, name):
        return self.send(name, {"method": "custom", "content": {"event": "click"}})

    def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            try:
                self._take(self.kernel.client.get_iopub_msg(timeout=0.05))
            except queue.Empty:
                continue

    def _until_idle(self, request):
        text = ""
        while True:
            message = self.kernel.client.get_iopub_msg(timeout=30)
            text += self._take(message)
            is_idle = message["content"].get("execution_state") == "idle"
            if is_idle and message["parent_header"].get("msg_id") == request:
                return re.sub(r"\x1b\[[0-9;]*m", "", text)

    def _take(self, message):
        kind, content = message["msg_type"], message["content"]
        if kind == "comm_close":
            self.models.pop(content["comm_id"], None)
        elif kind.startswith("comm_"):
            self.count += 1
            state, data = self.models.setdefault(content["comm_id"], {}), content["data"]
            state.update(data["state"])
            for (key,), buffer in zip(data["buffer_paths"], message["buffers"], strict=True):
                state[key] = bytes(buffer)
        elif kind in ("stream", "display_data", "execute_result", "error", "clear_output"):
            return self._show(kind, content, message["parent_header"].get("msg_id"))
        return ""

    def _show(self, kind, content, request):
        data = content.get("data", {})
        text = content.get("text") or "\n".join(content.get("traceback", ()))
        text += "[widget]" if VIEW in data else "[png]" if "image/png" in data else ""
        text = text or data.get("text/plain", "")
        for name, state in self.models.items():
            if state.get("msg_id") == request:
                earlier = "" if kind == "clear_output" else self.captured.get(name, "")
                self.captured[name] = earlier + text
                return ""
        return text
