"""Open in a Sandbox, for a repository that has requirements."""

from playwright.sync_api import expect

from tests.browser.view import sidebar
from tests.support import servers
from tests.support.kernel import write
from tests.support.lab import Notebook, running_lab, wait_for_kernel


def test_one_yes_builds_it_and_a_failure_has_buttons(browser, tmp_path, monkeypatch):
    with servers.Index() as index:
        index.add(*servers.wheel("pinned", "2.0"))
        servers.plain_host(monkeypatch, PIP_INDEX_URL=f"{index.url}/simple")
        with running_lab(browser, tmp_path / "home") as lab:
            for name, text in {
                ".git/HEAD": "",
                "requirements.txt": "pinned==1.0",
                "notes/.keep": "",
                "data.csv": "170",
            }.items():
                write(lab.folder / "repo" / name, text)
            code = "import pinned; print(pinned.VERSION, open('../data.csv').read())"
            path, page = lab.write([code], folder="repo/notes"), lab.page()
            page.evaluate(
                "path => void jupyterapp.commands.execute('nb-sandbox:open', {path})", path
            )
            dialog = page.locator(".nbs-dialog")
            expect(dialog).to_contain_text("Packages of requirements.txt: pinned==1.0")
            dialog.get_by_role("button", name="Allow").click()
            expect(dialog).to_contain_text("Can't install requirements.txt")
            dialog.get_by_role("button", name="Install them unpinned").click()
            expect(page.get_by_role("alert").get_by_role("button", name="Stop")).to_be_visible()
            wait_for_kernel(page, path)
            with Notebook(page, lab.folder) as notebook:
                expect(notebook.run(0)).to_contain_text("2.0 170")
                view = sidebar(notebook)
                expect(view.tab("Settings")).to_contain_text("requirements.txt, unpinned")
                view.click("Withdraw the packages of")
                expect(view.remembered()).to_have_count(1)
