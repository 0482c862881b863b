"""A real JupyterLab on loopback, driven in a real Chromium.

Tests under tests/browser get one from the `lab` fixture:

    notebook = lab.open(["%load_ext nb_sandbox", "%%sandbox\\nprint(1)"])
    notebook.run(0)                               # waits for the cell to end
    output = notebook.run(1, wait=False)          # a Playwright locator of the cell's outputs
    expect(output).to_contain_text("1")
    notebook.interrupt(); notebook.wait(1)
    notebook.run(notebook.add("2 + 2"))           # a new cell at the end
    notebook.set_theme("dark"); notebook.screenshot(path, cell=1)
    notebook.close()                              # also ends its kernel; or use `with`

Loading JupyterLab takes seconds, so all notebooks open in one page. A test that leaves script or
styles in its page takes `lab.open_in_new_tab`. `notebook.page` is the Playwright page, and
`notebook.folder` is the kernel's working directory. Kernels run this interpreter, with bubblewrap
as the engine and a state directory of their own. The browser resolves no name but loopback's, so
nothing reaches a real host; serve others with `page.route`.
"""

import itertools
import os
import shutil
import tempfile
from contextlib import contextmanager

import nbformat
from playwright.sync_api import expect, sync_playwright

from . import scope
from .server import PATIENCE, Server

_CHROMIUM_FLAGS = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
_FOR_TESTS = [
    "--disable-gpu",
    # A frame in a process of its own can make requests before `page.route` has reached it.
    "--disable-site-isolation-trials",
    # So a new tab need not compile JupyterLab again.
    "--process-per-site",
    # No page lives long enough to gain from optimised code.
    "--js-flags=--no-turbofan --no-maglev --single-threaded-gc",
]
PANEL = "window.jupyterapp.shell.currentWidget"


@contextmanager
def running_browser(as_shipped=False):
    """Yield a browser's context. It has a profile on disk, for the cache of compiled scripts.

    `as_shipped` keeps the compilers and processes of a person's browser, and WebGL on the CPU.
    """
    scope.needs("a browser")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        raise RuntimeError("The browser tests need chromium on PATH (apt-get install chromium).")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as profile:
        context = playwright.chromium.launch_persistent_context(
            profile,
            executable_path=chromium,
            args=_CHROMIUM_FLAGS + (["--enable-unsafe-swiftshader"] if as_shipped else _FOR_TESTS),
            viewport={"width": 1200, "height": 900},
        )
        with context:
            context.set_default_timeout(PATIENCE * 1000)
            expect.set_options(timeout=PATIENCE * 1000)
            yield context


@contextmanager
def running_lab(browser, home, *arguments, **options):
    """Start a `Server`, which gets the arguments, and yield a `Lab`."""
    with Server(home, "--LabApp.extension_manager=readonly", *arguments, **options) as server:
        lab = Lab(browser, server)
        try:
            yield lab
        finally:
            lab.close_tabs()


class Lab:
    def __init__(self, context, server):
        self.context, self.server = context, server
        self.url, self.token, self.folder = server.url, server.token, server.folder
        self._numbers = itertools.count()
        self._page = None

    def page(self):
        """The page that the tests share. Once it is closed, they get a new one."""
        if not self._page or self._page.is_closed():
            self._page = self.context.new_page()
            workspace = f"shared-{next(self._numbers)}"
            self._page.goto(f"{self.url}lab/workspaces/{workspace}?token={self.token}")
            self._page.locator(".jp-Launcher").wait_for()
        self._page.bring_to_front()
        return self._page

    def close_tabs(self, but_the_shared=False):
        for page in self.context.pages:
            if page.url.startswith(self.url) and not (but_the_shared and page is self._page):
                page.close()

    def open(self, cells=(), kernel="python3"):
        """Open a new notebook of code cells in the shared page, with its kernel ready."""
        notebook = Notebook(self.page(), self.folder, is_shared=True)
        notebook.show(self.write(cells, kernel))
        return notebook

    def open_in_new_tab(self, cells=(), app="lab", extension=True):
        """`app` is "lab", or "notebook" for Notebook 7."""
        path, page = self.write(cells), self.context.new_page()
        if not extension:
            page.route("**/lab/extensions/nb-sandbox/**", lambda route: route.abort())
        place = f"lab/workspaces/tab-{next(self._numbers)}/tree" if app == "lab" else "notebooks"
        page.goto(f"{self.url}{place}/{path}?token={self.token}")
        wait_for_kernel(page, path)
        return Notebook(page, self.folder)

    def write(self, cells=(), kernel="python3", folder="."):
        """Return the path of a new notebook, which is not opened."""
        name = os.path.normpath(f"{folder}/notebook-{next(self._numbers)}")
        document = nbformat.v4.new_notebook(
            cells=[nbformat.v4.new_code_cell(source) for source in cells or [""]],
            metadata={"kernelspec": {"name": kernel, "display_name": kernel}},
        )
        nbformat.write(document, self.folder / f"{name}.ipynb")
        return f"{name}.ipynb"


class Notebook:
    """The notebook that is in front in a page. Cells are named by their index."""

    def __init__(self, page, folder, is_shared=False):
        self.page, self.folder, self._is_shared = page, folder, is_shared

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        # A test that failed may have left a dialog open.
        self._is_shared &= error is None
        self.close()

    @property
    def path(self):
        return self.page.evaluate(f"{PANEL}.context.path")

    def show(self, path):
        """Open a notebook, or bring it to the front."""
        self.command("docmanager:open", path=path)
        wait_for_kernel(self.page, path)

    def add(self, source):
        """Append a code cell and return its index."""
        return self.page.evaluate(
            f"""(source) => {{
                const model = {PANEL}.content.model.sharedModel;
                model.addCell({{cell_type: "code", source, metadata: {{trusted: true}}}});
                return model.cells.length - 1;
            }}""",
            source,
        )

    def run(self, cell, *, wait=True):
        """Run a cell as the toolbar's button does, and return `output(cell)`."""
        self.page.evaluate(
            f"""(index) => {{
                {PANEL}.content.deselectAll();
                {PANEL}.content.activeCellIndex = index;
                window.finishedCells.delete(index);
                window.jupyterapp.commands.execute("notebook:run-cell")
                    .finally(() => window.finishedCells.add(index));
            }}""",
            cell,
        )
        self.cell(cell).scroll_into_view_if_needed()
        if wait:
            self.wait(cell)
        return self.output(cell)

    def is_running(self, cell):
        return not self.page.evaluate("(index) => window.finishedCells.has(index)", cell)

    def wait(self, cell):
        self.page.wait_for_function("(index) => window.finishedCells.has(index)", arg=cell)

    def cell(self, cell):
        return self.page.locator(".jp-Notebook:visible .jp-Cell").nth(cell)

    def output(self, cell):
        """A locator of the area that holds all of a cell's outputs."""
        return self.cell(cell).locator(".jp-Cell-outputArea")

    def saved_outputs(self, cell):
        """A cell's outputs as the notebook file would hold them."""
        return self.page.evaluate(
            f"(index) => {PANEL}.content.model.cells.get(index).outputs.toJSON()", cell
        )

    def command(self, name, **args):
        """Run one of JupyterLab's commands."""
        self.page.evaluate(
            "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args); }",
            [name, args],
        )

    def reload(self):
        """Save the notebook, and load the page again."""
        path = self.path
        self.command("docmanager:save")
        self.page.reload()
        wait_for_kernel(self.page, path)

    def reopen(self):
        """Close it unsaved and open it from its file, with the same kernel."""
        path = self.path
        close_documents(self.page)
        self.show(path)

    def rename(self, path, *, wait=True):
        """Or move it, as the file browser does."""
        self.page.evaluate(
            f"(path) => jupyterapp.serviceManager.contents.rename({PANEL}.context.path, path)", path
        )
        if wait:
            self.page.wait_for_function(
                f"(path) => {PANEL}.sessionContext.session.path === path", arg=path
            )

    def restart_kernel(self):
        self.page.evaluate(f"() => {PANEL}.sessionContext.restartKernel()")

    def source(self, cell):
        return self.page.evaluate(
            f"(index) => {PANEL}.content.model.cells.get(index).sharedModel.getSource()", cell
        )

    def interrupt(self):
        self.command("notebook:interrupt-kernel")

    def set_theme(self, theme):
        """Switch to "light" or "dark". The server remembers it for notebooks opened later."""
        name = f"JupyterLab {theme.title()}"
        self.command("apputils:change-theme", theme=name)
        expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", name)
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def screenshot(self, path, *, cell=None):
        (self.page if cell is None else self.cell(cell)).screenshot(path=path)

    def close(self):
        self.page.evaluate(f"() => {PANEL}.sessionContext?.shutdown()")
        if self._is_shared:
            close_documents(self.page)
        else:
            self.page.close()


def close_documents(page):
    """In an empty window JupyterLab would soon open a launcher, in front of the next notebook."""
    page.evaluate(
        """async () => {
            const open = [...jupyterapp.shell.widgets("main")];
            await jupyterapp.commands.execute("launcher:create");
            for (const each of open) each.dispose();
        }"""
    )


def wait_for_kernel(page, path):
    """Until the notebook whose path ends with `path` is in front, and its kernel answers."""
    page.wait_for_function(
        """(path) => {
            const panel = window.jupyterapp?.shell.currentWidget;
            return panel?.context?.path.endsWith(path)
                && panel.sessionContext.session?.kernel?.connectionStatus === "connected";
        }""",
        arg=path,
    )
    page.evaluate(
        f"""async () => {{
            await window.jupyterapp.restored;
            await {PANEL}.sessionContext.ready;
            await {PANEL}.sessionContext.session.kernel.info;
            window.jupyterapp.shell.collapseLeft?.();
            window.finishedCells = new Set();
        }}"""
    )
    page.locator("#jupyterlab-splash").wait_for(state="detached")
