"""The sandboxed kernel's question, as a person meets it in JupyterLab."""

from playwright.sync_api import expect

from tests.support.lab import running_lab
from tests.support.server import ENFORCE, INSIDE, WHO

from .view import sidebar

SWITCH = """async () => {
    const context = window.jupyterapp.shell.currentWidget.sessionContext;
    await (await context.changeKernel({name: "nb-sandbox"})).info;
}"""


def answer(notebook, cell, question):
    output = notebook.run(cell, wait=False)
    prompt = output.locator(".jp-Stdin-prompt")
    expect(prompt).to_contain_text(question)
    box, area = prompt.bounding_box(), output.bounding_box()
    assert box["height"] > 50 and box["x"] + box["width"] <= area["x"] + area["width"]
    output.locator(".jp-Stdin-input").fill("yes")
    output.locator(".jp-Stdin-input").press("Enter")
    notebook.wait(cell)
    return output


def test_a_person_grants_the_folder_and_applies_a_change(lab):
    (lab.folder / "asked.csv").write_text("170\n")
    code = "print(open('asked.csv').read(), file=open('answer.txt', 'w'), flush=True)"
    with lab.open([code, "%sandbox apply answer.txt", "%sandbox set --project"]) as notebook:
        notebook.page.evaluate(SWITCH)
        output = answer(notebook, 2, "this notebook's folder?")
        expect(output).to_contain_text("Granted, for this notebook")
        expect(notebook.run(0)).to_contain_text("%sandbox diff")
        output = answer(notebook, 1, "answer.txt (added)")
        text = output.inner_text()
        assert text.index("+170") < text.index("nb-sandbox asks") < text.index("Applied")
    assert (lab.folder / "answer.txt").read_text() == "170\n\n"


def test_a_question_that_nobody_answers_ends_and_leaves_no_prompt(lab):
    with lab.open(["%sandbox allow example.org", WHO], kernel="impatient") as notebook:
        output = notebook.run(0, wait=False)
        expect(output).to_contain_text("No answer came")
        expect(output.locator(".jp-Stdin")).to_have_count(0)
        expect(notebook.run(1)).to_have_text(INSIDE)
        notebook.run(0, wait=False)
        expect(output.locator(".jp-Stdin-prompt")).to_contain_text("example.org")


def test_an_enforcing_server_asks_under_the_cell_and_in_the_sidebar(browser, tmp_path):
    cells = [
        "%sandbox allow example.org",
        "%sandbox set --project\nprint(open('asked.csv').read(), file=open('answer.txt', 'w'))",
        "%sandbox apply",
    ]
    with (
        running_lab(browser, tmp_path / "home", ENFORCE) as lab,
        lab.open(cells) as notebook,
    ):
        (lab.folder / "asked.csv").write_text("170")
        top = sidebar(notebook).top
        for cell, question, button, said in (
            (0, "example.org", "Refuse", "Refused"),
            (1, "this notebook's folder?", "Allow", "Granted"),
            (2, "answer.txt (added)", "Allow", "Applied"),
        ):
            output, bar = notebook.run(cell, wait=False), notebook.cell(cell).locator(".nbs-offers")
            expect(bar).to_contain_text(question)
            expect(notebook.page.locator(".jp-Stdin")).to_have_count(0)
            expect(top).to_contain_text(question)
            (top if cell == 1 else bar).get_by_role("button", name=button).click()
            notebook.wait(cell)
            expect(output).to_contain_text(said)
            expect(bar).to_be_hidden()
        assert (lab.folder / "answer.txt").read_text() == "170\n"
