"""The view, in the sidebar or in a cell's output, as a person uses it."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect

HOSTILE = "<img src=x onerror=window.hacked=1> $x^2$ &amp;"
SPIN = "%%sandbox\nimport time\nprint('spinning', flush=True)\nwhile True: time.sleep(0.02)"
PARTS = {
    **dict.fromkeys(("Python", "Checkpoints", "Environment"), "Variables"),
    **dict.fromkeys(("Run", "Jobs", "History", "Network"), "Activity"),
}


class View:
    def __init__(self, notebook, place):
        self.notebook = notebook
        self.root = notebook.page.locator(f".nbs-in-{place}:visible")
        self.state = self.root.locator(".nbs-state")
        self.footer = self.root.locator(".nbs-footer")
        self.top = self.root.get_by_role("region", name="Needs you")

    def run(self, source):
        return self.notebook.run(self.notebook.add(source))

    def spin(self):
        """Start a cell that never ends, and return its index."""
        cell = self.notebook.add(SPIN)
        expect(self.notebook.run(cell, wait=False)).to_contain_text("spinning")
        return cell

    def tab(self, title):
        self.root.get_by_role("tab", name=title).click()
        return self.root.get_by_role("tabpanel")

    def part(self, title):
        return self.tab(PARTS[title]).get_by_role("group", name=title, exact=True)

    def button(self, name):
        return self.root.get_by_role("button", name=re.compile(f"^{re.escape(name)}"))

    def click(self, *names):
        for name in names:
            self.button(name).click()

    def choose(self, title, text):
        """Type a setting, and press its button."""
        field = self.tab("Settings").get_by_role("textbox", name=title)
        field.fill(text)
        self.root.get_by_role("button", name=f": {title}").click()

    def remembered(self):
        return self.tab("Settings").get_by_role("listitem")

    def says(self, text):
        expect(self.footer).to_contain_text(text)

    def upload(self, path):
        with self.notebook.page.expect_file_chooser() as chooser:
            self.click("Upload")
        chooser.value.set_files(path)


def press(button, key="Enter"):
    """Unlike its click, Playwright's key doesn't wait for a button's pause to end."""
    expect(button).to_be_enabled()
    button.press(key)


@contextmanager
def double_click(button):
    """The block runs between the two clicks, and the second lands on whatever is there by then."""
    button.click()
    yield
    button.page.mouse.down(click_count=2)
    button.page.mouse.up(click_count=2)


def expect_marks(notebook, *cells):
    marks = notebook.page.locator(".jp-Cell-inputWrapper > .nbs-cell-mark:visible")
    for cell in cells:
        expect(notebook.cell(cell).locator(".nbs-cell-mark")).to_be_visible()
    expect(marks).to_have_count(len(cells))


def sidebar(notebook):
    notebook.command("nb-sandbox:show")
    return View(notebook, "sidebar")
