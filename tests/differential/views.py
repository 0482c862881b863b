"""What a reader sees of a cell, in a form that two kernels can be compared by."""

import re
from dataclasses import dataclass, field

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_VARYING = {
    r"0x[0-9a-f]{6,}": "0x",
    r"CPU times: .*\nWall time: .*": "times",
    r"[\w/.-]*(?:\b\d{5,}\.py|<ipython-input-\d+-\w+>)": "cell",
}
_LINE = re.compile(r"(\bcell:|(?:\bcell,|Cell In ?\[\d+\],|statement on) line )(\d+)")
_FRAME = re.compile(r"(?:Cell In ?\[(\d+)\], line (\d+)|Input In \[(\d+)\])")


@dataclass
class View:
    status: str
    outputs: list = field(default_factory=list)
    errors: list = field(default_factory=list)
    """Each has its name, its message, and the last cell and line that its traceback names."""
    prompts: list = field(default_factory=list)
    """They come on a socket of their own, in no order with the outputs."""
    notices: str = field(default="", compare=False)


def view_of(cell, lines_above):
    """Its line numbers leave out `lines_above`, which are those of a header."""

    def in_the_body(text):
        return _LINE.sub(lambda match: f"{match[1]}{int(match[2]) - lines_above}", _steady(text))

    view = View(cell.status)
    for _, kind, content in cell.messages:
        if kind == "stream":
            _add_text(view, content["name"], content["text"])
        elif kind == "error":
            text = _COLOUR.sub("", "\n".join(content["traceback"]))
            # For an exit ipykernel doesn't say where, nor with IPython 7 for an interrupt.
            is_placed = content["ename"] not in ("SystemExit", "KeyboardInterrupt")
            where = _FRAME.findall(in_the_body(text))[-1:] if is_placed else []
            view.errors.append((content["ename"], in_the_body(content["evalue"]), where))
            view.notices += text
        elif kind == "clear_output":
            view.outputs.append((kind, content["wait"]))
        elif kind == "input_request":
            view.prompts.append(content["prompt"])
        elif "--jp-warn-color1" in content.get("data", {}).get("text/html", ""):
            view.notices += content["data"]["text/plain"]
        elif "data" in content and not kind.startswith("comm"):
            view.outputs.append((kind, content.get("execution_count"), *_forms(content)))
    for payload in cell.payload:
        # JupyterLab shows help as it shows a print.
        if payload["source"] == "page":
            _add_text(view, "stdout", payload["data"]["text/plain"].rstrip("\n") + "\n")
        else:
            view.outputs.append((payload["source"],))
    view.outputs = [
        tuple(in_the_body(part) if isinstance(part, str) else part for part in output)
        for output in view.outputs
    ]
    return view


def _add_text(view, name, text):
    if view.outputs and view.outputs[-1][0] == name:
        text = view.outputs.pop()[1] + text
    view.outputs.append((name, text))


def _forms(content):
    """Markup is rebuilt, so only its words are compared. An image may have a date in it."""
    data, metadata = content["data"], content["metadata"]
    html = re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", data.get("text/html", ""))
    return (
        sorted(data),
        data.get("text/plain"),
        html.split(),
        data.get("application/json"),
        data.get("text/latex", "").strip(),
        metadata.get("image/png"),
        "image/png" in data and metadata.get("needs_background"),
    )


def _steady(text):
    text = _COLOUR.sub("", text)
    for pattern, name in _VARYING.items():
        text = re.sub(pattern, name, text)
    return text
