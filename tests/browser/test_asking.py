"""The sandboxed kernel's question, as a person meets it in JupyterLab."""

from playwright.sync_api import expect

SWITCH = """async () => {
    const context = window.jupyterapp.shell.currentWidget.sessionContext;
    await (await context.changeKernel({name: "nb-sandbox"})).info;
}"""


def answer(notebook, cell, question, screenshot):
    output = notebook.run(cell, wait=False)
    prompt = output.locator(".jp-Stdin-prompt")
    expect(prompt).to_contain_text(question)
    box, area = prompt.bounding_box(), output.bounding_box()
    assert box["height"] > 50 and box["x"] + box["width"] <= area["x"] + area["width"]
    notebook.screenshot(screenshot, cell=cell)
    output.locator(".jp-Stdin-input").fill("yes")
    output.locator(".jp-Stdin-input").press("Enter")
    notebook.wait(cell)
    return output


def test_a_person_grants_the_folder_and_applies_a_change(lab, tmp_path):
    (lab.folder / "asked.csv").write_text("170\n")
    code = "print(open('asked.csv').read(), file=open('answer.txt', 'w'), flush=True)"
    with lab.open([code, "%sandbox apply answer.txt", "%sandbox set --project"]) as notebook:
        notebook.page.evaluate(SWITCH)
        output = answer(notebook, 2, "this notebook's folder?", tmp_path / "folder.png")
        expect(output).to_contain_text("Granted, for this notebook")
        expect(notebook.run(0)).to_contain_text("%sandbox diff")
        output = answer(notebook, 1, "answer.txt (added)", tmp_path / "apply.png")
        text = output.inner_text()
        assert text.index("+170") < text.index("nb-sandbox asks") < text.index("Applied")
    assert (lab.folder / "answer.txt").read_text() == "170\n\n"
