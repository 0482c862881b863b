"""A notebook whose every part tries to run script. Each that succeeds adds its name to `RAN`."""

import base64

from nbformat import v4

from .server import WHO

VIEW, STATE = (f"application/vnd.jupyter.widget-{each}+json" for each in ("view", "state"))
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJ"
    "RU5ErkJggg=="
)


def script(name):
    return f"(top.RAN ??= []).push('{name}')"


def _markup(name):
    return f'<img src="x" onerror="{script(name)}"><script>{script(name)}</script>'


def _svg(name):
    return f'<svg xmlns="http://www.w3.org/2000/svg" onload="{script(name)}" width="9" height="9"/>'


def _model(module, version, name, **state):
    names = {"_model_module": module, "_model_name": f"{name}Model", "_view_name": f"{name}View"}
    versions = {"_model_module_version": version, "_view_module_version": version}
    return {
        "model_module": module,
        "model_module_version": version,
        "model_name": f"{name}Model",
        "state": {**names, **versions, "_view_module": module, **state},
    }


def notebook(first=WHO):
    """Cell 0 says where it runs, cell 1 has the saved outputs, and cell 2 is Markdown."""
    forms = [
        {"text/html": f"<b>a saved table</b>{_markup('html')}", "text/plain": "table"},
        {"application/javascript": script("javascript"), "text/plain": "<Javascript>"},
        {"image/svg+xml": _svg("svg")},
        {"text/markdown": _markup("markdown output")},
        {"image/png": PIXEL + "\n", "application/x-unknown": script("unknown")},
        {"application/vnd.vega.v5+json": {"data": [{"name": "d", "url": "files/fetched.csv"}]}},
        *({VIEW: {"version_major": 2, "model_id": each}, "text/plain": each} for each in "ab"),
    ]
    saved = v4.new_code_cell("pass", execution_count=7)
    saved.outputs = [v4.new_output("display_data", data) for data in forms]
    saved.metadata.update(tags=["mine"], init_cell=True, nb_sandbox_mark=":7")
    button = '<button data-commandlinker-command="terminal:create-new">Continue</button>'
    text = v4.new_markdown_cell(
        f"{_markup('markdown')}\n\n![drawing](attachment:a.svg) [next](other.ipynb) {button}",
        attachments={"a.svg": {"image/svg+xml": base64.b64encode(_svg("file").encode()).decode()}},
    )
    models = {
        "a": _model("anywidget", "*", "Any", _esm=f"{script('anywidget')}; export default {{}}"),
        "b": _model("@jupyter-widgets/controls", "2.0.0", "HTML", value=_markup("HTML widget")),
    }
    metadata = {
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
        "language_info": {"name": "python", "version": "3.9.1", "nbconvert_exporter": "a.B"},
        "rise": {"header": _markup("rise")},
        "widgets": {STATE: {"version_major": 2, "version_minor": 0, "state": models}},
    }
    return v4.new_notebook(cells=[v4.new_code_cell(first), saved, text], metadata=metadata)
