"""ipywidgets from a sandbox, under %%sandbox and in the sandboxed kernel."""

import pytest

from nb_sandbox.system import WINDOWS
from tests.support import scope
from tests.support.widgets import VIEW, WidgetPage

CRASH = "import ctypes; ctypes.string_at(0)"


@pytest.fixture(scope="module")
def magic(kernel):
    """For what doesn't depend on the way of running."""
    kernel.ok("%sandbox set --forward-env FORWARDED")
    page = WidgetPage(kernel, "%%sandbox\n")
    page.run("import ipywidgets as w, os, threading, time")
    return page


@pytest.fixture(scope="module", params=["magic", "kernel"])
def page(request, magic, shared_lesson):
    if request.param == "magic":
        return magic
    page = WidgetPage(shared_lesson.kernel)
    page.run("import ipywidgets as w, os, threading, time")
    return page


def note(page):
    notes = [state for state in page.models.values() if "<pre" in str(state.get("value"))]
    return notes[-1]["value"] if notes else ""


@pytest.mark.core
def test_interact_runs_in_the_sandbox_and_its_output_is_captured(page):
    code = "def show(n=3):\n    print(n * n, os.getcwd())\n    return 1 / n\nw.interact(show);"
    assert page.run(code) == "[widget]"
    slider, output = page.find("IntSlider", description="n"), page.find("Output")
    assert page.set(slider, value=4) == ""
    assert page.captured[output] == "16 /workspace\n0.25"
    assert page.set(slider, value=0) == "" and "ZeroDivisionError" in page.captured[output]
    assert page.run("print('after')") == "after\n"


@pytest.mark.core
def test_changes_go_both_ways_and_a_reloaded_page_gets_the_state(page):
    page.run(
        "pick, said = w.Dropdown(options=['a', 'b']), w.Label()\n"
        "pick.observe(lambda change: setattr(said, 'value', change.new * 2), 'value')\n"
        "go = w.Button(); go.on_click(lambda _: setattr(pick, 'options', ['c']))\n"
        "w.VBox([pick, said, go])"
    )
    pick, label = page.find("Dropdown"), page.find("Label")
    page.set(pick, index=1)
    assert page.models[label]["value"] == "bb" and page.run("pick.value") == "'b'"
    page.click(page.find("Button"))
    assert page.models[pick]["_options_labels"] == ["c"]
    assert pick in page.kernel.client.comm_info(reply=True)["content"]["comms"]
    before = page.models.pop(pick)
    page.send(pick, {"method": "request_state"})
    assert page.models[pick] == before
    page.run("pick.close()")
    page.send(page.find("VBox"), {"method": "request_state"})
    assert pick not in page.models and pick not in str(page.state("VBox"))


@pytest.mark.core
def test_tqdm_draws_a_widget(page):
    code = "import tqdm.auto, tqdm.notebook\nfor _ in tqdm.{}.trange(7, desc='{}'): pass"
    for module in ("notebook", "auto"):
        assert page.run(code.format(module, module)) == "[widget]"
        assert page.state("FloatProgress", bar_style="success")["value"] == 7
        labels = [str(state.get("value")).split() for state in page.models.values()]
        assert [f"{module}:", "100%"] in labels


@pytest.mark.needs(scope.TIME)
def test_every_stock_control_is_shown_with_nothing_left_out(magic):
    code = """
import datetime
given = {
    "SelectionSlider": {"options": "ab"}, "SelectionRangeSlider": {"options": "ab"},
    "DatePicker": {"value": datetime.date(2020, 1, 2)}, "TimePicker": {"value": datetime.time(1)},
    "ColorsInput": {"value": ["red"]}, "FloatsInput": {"value": [0.5]},
    "ToggleButtons": {"options": "ab", "icons": ["check", ""]}, "HTMLMath": {"value": "$x^2$"},
    "GridspecLayout": {"n_rows": 2, "n_columns": 2}, "AppLayout": {"center": w.Button()},
}
kinds = {name: kind for name, kind in vars(w).items() if isinstance(kind, type)}
for name in sorted(kinds.keys() - {"DOMWidget", "Controller", "Password", "interactive"}):
    if issubclass(kinds[name], w.DOMWidget):
        display(kinds[name](**given.get(name, {})))
"""
    shown = magic.run(code)
    assert shown.replace("[widget]", "") == "" and shown.count("[widget]") > 45
    assert magic.state("DatePicker")["value"] == {"year": 2020, "month": 0, "date": 2}


def test_what_differs_is_said(magic):
    other = (
        "from traitlets import Unicode\nclass Map(w.DOMWidget):\n"
        "    _view_name = Unicode('MapView').tag(sync=True)\n"
        "    _model_module = Unicode('jupyter-leaflet').tag(sync=True)\n"
    )
    magic.run("class Brief(w.Box): __repr__ = object.__repr__")
    for code, said in {
        other + "Map()": "a widget of jupyter-leaflet, since only ipywidgets' own work",
        "w.VBox([Map(), w.Button()])": "a widget of jupyter-leaflet",
        "w.Controller()": "a Controller widget",
        "w.Password()": "the dots of a password box",
        "w.Image.from_url('https://example.org/a.png')": "an image loaded from a URL",
        "t = w.Text(); display(t); t.focus()": "request for the keyboard",
        "b = w.Box(); display(b); b.children = [w.Box([b])]": "widgets that hold themselves",
        "b = w.Box()\nfor _ in range(20): b = Brief([b, b])\nb": "a box of over 20,000",
        "o = w.Output()\nwith o: display(o)": "widgets that hold themselves",
        "w.Image(value=bytes(40 << 20))": "of over 32 MB",
    }.items():
        assert said in magic.run(code) and magic.status == "ok", code
    assert not any(state["_model_name"] == "PasswordModel" for state in magic.models.values())


def test_links_uploads_images_and_appended_output_work(magic):
    magic.run(
        "a, b, c, up, out = w.IntSlider(), w.IntText(), w.Label(), w.FileUpload(), w.Output()\n"
        "link = w.jslink((a, 'value'), (b, 'value')); w.jsdlink((a, 'value'), (c, 'value'))\n"
        "svg = w.Image(value=b'<svg></svg>', format='svg+xml')\n"
        "display(w.HBox([a, b, c, up, out, svg]))"
    )
    magic.set(magic.find("IntText"), value=5)
    assert (magic.state("IntSlider")["value"], magic.state("Label")["value"]) == (5, "5")
    assert magic.run("link.unlink(); a.value = 6; b.value") == "5"
    assert magic.state("Image")["value"].startswith(b"data:image/svg+xml;base64,")
    file = {"name": "f", "type": "", "size": 2, "last_modified": 0}
    data = {"method": "update", "state": {"value": [file]}}
    magic.send(
        magic.find("FileUpload"), data | {"buffer_paths": [["value", 0, "content"]]}, [b"\0\1"]
    )
    assert magic.run("bytes(up.value[0].content)") == r"b'\x00\x01'"
    seen = {"output_type": "stream", "name": "stdout", "text": "seen"}
    magic.set(magic.find("Output"), outputs=[seen])
    magic.run("out.append_stdout(os.environ['FORWARDED']); out.append_display_data(a)")
    first, second, third = magic.state("Output")["outputs"]
    assert (first, second["text"]) == (seen, "***")
    assert magic.models[third["data"][VIEW]["model_id"]]["_model_name"] == "BoxModel"


def test_a_flood_of_changes_reaches_the_page_as_a_few(magic):
    before = magic.count
    magic.run("bar = w.IntProgress(max=1500); display(bar)\nfor n in range(1501): bar.value = n")
    assert magic.state("IntProgress")["value"] == 1500 and magic.count - before < 750


@pytest.mark.core
def test_a_widgets_saved_text_is_updated_once_and_only_if_it_changed(page):
    def updates(code):
        cell = page.kernel.ok(page.header + code)
        return [each["data"] for each in cell.of("update_display_data")]

    assert updates("display(w.IntSlider(3))") == []
    own = f"display({{{VIEW!r}: own.get_view_spec()}}, raw=True, display_id=True)"
    assert updates(f"own = w.Label(); {own}; own.value = 'a'") == []
    (data,) = updates(
        "n = w.IntText()\nfor n.value in range(9): display(n, clear=True)\nn.value = 9"
    )
    assert data["text/plain"] == "IntText(value=9)" and VIEW in data
    assert updates("n.value = 10") == []
    assert updates("n.close()") == [{"text/plain": ""}]
    if WINDOWS:
        return  # The tests' image has no tqdm, and there is no index to get it from.
    updates("import tqdm.auto\nlater = tqdm.auto.tqdm(total=4)")
    (data,) = updates("later.update(4); later.close(); later.close()")
    assert "100%" in data["text/plain"] and "4/4" in data["text/plain"]


def test_a_thread_moves_a_bar_between_cells(page):
    page.run(
        "bar = w.IntProgress(); display(bar)\n"
        "threading.Timer(0.3, lambda: setattr(bar, 'value', 42)).start()"
    )
    page.until(lambda: page.state("IntProgress")["value"] == 42)


def test_a_callback_that_fails_hangs_or_crashes_says_so_and_loses_nothing(magic):
    magic.run("kept, text, out = 7, w.Text(), w.Output()")
    magic.run("text.observe(lambda change: exec(change.new, globals()), 'value'); text")
    text = magic.find("Text")
    magic.set(text, value="1/0")
    assert "Its callback raised ZeroDivisionError" in note(magic)
    magic.set(text, value=CRASH)
    assert "Variables are as they were" in note(magic)
    magic.run("'The first request after a crash sends every widget again, which takes time.'")
    magic.run("%sandbox set --timeout 0.5")
    magic.set(text, value="kept = 8\nwhile True:\n with out: time.sleep(9)")
    magic.run("%sandbox set --timeout 60")
    assert "Variables are kept" in note(magic) and "--timeout" in note(magic)
    magic.set(text, value="kept += 1")
    assert not note(magic) and magic.run("kept") == "9"


def test_undo_moves_a_widget_back_and_one_that_is_gone_says_so(magic):
    magic.run("size = w.IntSlider(1, description='size'); size")
    slider = magic.find("IntSlider")
    magic.run("size.value = 2")
    assert "Undid the cell: size.value = 2" in magic.run("%sandbox undo")
    magic.until(lambda: magic.models[slider]["value"] == 1)
    assert "a widget belongs to the page" in magic.run("%sandbox save one")
    magic.run("%sandbox restart")
    magic.set(slider, value=3)
    assert "no longer exists in the sandbox" in note(magic)


@pytest.mark.core
def test_with_no_page_a_widget_is_text(make_one):
    result = make_one().run("import ipywidgets as w\nw.interact(lambda n=2: print(n * n));").check()
    assert result.stdout == "4\n" and "needs a live notebook" in result.notices[0]
