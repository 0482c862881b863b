"""Follow Getting started in JupyterLab, and take its pictures. Needs chromium and bubblewrap.

Run it from the repository's root: python -m scripts.screenshot
"""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, Page, expect

from tests.support.lab import Notebook, running_browser, running_lab, wait_for_kernel

ROOT = Path(__file__).parent.parent
MOST_BYTES = 250_000
FOLDER = "/home/you/stranger"
"""Shown in place of the scratch folder."""


def save(picture: bytes, name: str) -> None:
    packed = io.BytesIO()
    Image.open(io.BytesIO(picture)).convert("RGB").save(packed, "PNG", optimize=True)
    if packed.tell() > MOST_BYTES:
        raise SystemExit(f"{name} takes {packed.tell():,} bytes, over {MOST_BYTES:,}.")
    (ROOT / "docs" / name).write_bytes(packed.getvalue())


def rename(text: Locator, folder: Path) -> None:
    """The temporary folder's path would mean nothing to a reader."""
    text.evaluate(
        "(node, [real, shown]) => node.textContent = node.textContent.replace(real, shown)",
        [str(folder), FOLDER],
    )


def open_it(page: Page, folder: Path) -> None:
    page.locator(".jp-DirListing-item", has_text="rainfall.ipynb").click(button="right")
    page.get_by_role("menuitem", name="Open in a Sandbox").click()
    rename(page.locator(".nbs-question > div", has_text=str(folder)), folder)
    save(page.locator(".jp-Dialog-content").screenshot(), "asks.png")
    page.get_by_role("button", name="Allow", exact=True).click()
    wait_for_kernel(page, "rainfall.ipynb")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as home,
        running_browser() as browser,
        running_lab(browser, Path(home)) as lab,
    ):
        folder = lab.folder / "stranger"
        shutil.copytree(ROOT / "notebooks/stranger", folder, ignore=lambda *_: ["totals.csv"])
        page = lab.context.new_page()
        page.set_viewport_size({"width": 1100, "height": 800})
        page.goto(f"{lab.url}lab/tree/stranger?token={lab.token}")
        open_it(page, folder)
        with Notebook(page, folder) as notebook:
            notebook.command("notebook:run-all-cells")
            page.get_by_role("tab", name="Sandbox").click()
            page.get_by_role("button", name="Review").click(timeout=120_000)
            expect(page.locator(".nbs-diff")).to_contain_text("+Northby")
            expect(notebook.cell(3).locator(".nbs-cell-mark")).to_have_text("sandbox")
            notebook.cell(0).click()
            expect(page.get_by_role("button", name="Apply all")).to_be_enabled()
            rename(page.locator(".nbs-in-sidebar").get_by_text(str(folder), exact=True), folder)
            save(page.screenshot(), "screenshot.png")
            page.get_by_role("button", name="Apply all").click()
            expect(page.locator(".nbs-footer")).to_contain_text("Applied totals.csv")


if __name__ == "__main__":
    main()
