"""Make docs/screenshot.png in a real JupyterLab. Needs chromium and bubblewrap.

Run it from the repository's root: python -m scripts.screenshot
"""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from tests.support.lab import running_lab

TARGET = Path(__file__).parent.parent / "docs" / "screenshot.png"
MOST_BYTES = 250_000

SET_UP = """\
import os
import numpy as np
import pandas as pd

os.environ["JPY_SESSION_NAME"] = os.path.abspath("analysis.ipynb")
steps = np.random.default_rng(3).normal(0.3, 2, (180, 3))
days = pd.date_range("2025-01-01", periods=180)
sales = pd.DataFrame(100 + steps.cumsum(axis=0), days, ["north", "south", "west"])
%load_ext nb_sandbox"""
PLOT = """\
%%sandbox -i sales -o weekly
weekly = sales.resample("W").mean()
weekly.plot(figsize=(8.6, 1.7));"""
TIMEOUT = """\
%%sandbox -t 2
while True: pass"""


def photograph(home: Path) -> bytes:
    with running_lab(home) as lab, lab.open([SET_UP, PLOT, TIMEOUT, "%sandbox panel"]) as notebook:
        page = notebook.page
        page.set_viewport_size({"width": 1010, "height": 1500})
        for cell in range(4):
            notebook.run(cell)
        expect(notebook.output(1).locator("img")).to_be_visible()
        expect(notebook.output(2)).to_contain_text("Stopped after 2 s")
        expect(notebook.output(3)).to_contain_text("a standby holds the variables")
        notebook.cell(0).click()
        shown = " ".join(notebook.cell(cell).inner_text() for cell in (1, 2, 3))
        for path in (home, Path.home(), TARGET.parent.parent):
            if str(path) in shown:
                raise SystemExit(f"The picture would show {path}.")
        first, last = notebook.cell(1).bounding_box(), notebook.cell(3).bounding_box()
        return page.screenshot(clip=first | {"height": last["y"] + last["height"] - first["y"]})


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        picture = Image.open(io.BytesIO(photograph(Path(home))))
    packed = io.BytesIO()
    picture.convert("RGB").save(packed, "PNG", optimize=True)
    if packed.tell() > MOST_BYTES:
        raise SystemExit(f"The picture takes {packed.tell():,} bytes, over {MOST_BYTES:,}.")
    TARGET.write_bytes(packed.getvalue())


if __name__ == "__main__":
    main()
