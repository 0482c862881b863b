"""A variable's table in a page. It is a canvas, so this reads what is painted on it."""

_RECORD = """() => {
    if (window.painted) return;
    window.painted = new Map();
    const drawn = [];
    const afterTheFrame = () => {
        const now = performance.now();
        for (const text of drawn.splice(0)) if (!painted.has(text)) painted.set(text, now);
    };
    const { prototype } = CanvasRenderingContext2D, { fillText } = prototype;
    prototype.fillText = function (text, ...rest) {
        if (!drawn.length) requestAnimationFrame(() => setTimeout(afterTheFrame));
        drawn.push(text);
        return fillText.call(this, text, ...rest);
    };
    for (const type of ["mousedown", "wheel"]) {
        addEventListener(type, (event) => {
            window.actedAt = event.timeStamp;
            painted.clear();
            drawn.length = 0;
        }, { capture: true });
    }
}"""
ROW_HEIGHT = 22


class PaintedGrid:
    """Make it before the table is opened."""

    def __init__(self, page, name):
        self.page = page
        self.root = page.get_by_role("tabpanel", name=name, exact=True)
        self.canvas = self.root.locator(".lm-DataGrid-viewport")
        self.status = self.root.get_by_role("status")
        page.evaluate(_RECORD)

    def shows(self, text):
        """Wait until it is painted. Returns the seconds from the latest click or scroll to that."""
        self.page.wait_for_function("(text) => painted.has(text)", arg=text)
        return self.page.evaluate("(text) => (painted.get(text) - actedAt) / 1000", text)

    def click(self, x, row=None):
        """`x` is in pixels, and `row` counts from the first in view. With none, a heading."""
        y = ROW_HEIGHT * (0.5 if row is None else row + 2.5)
        self.canvas.click(position={"x": x, "y": y})

    def scroll(self, rows=0, pixels_right=0):
        self.canvas.hover()
        self.page.mouse.wheel(pixels_right, rows * ROW_HEIGHT)

    def close(self):
        tab = self.page.locator(f"#{self.root.get_attribute('aria-labelledby')}")
        tab.locator(".lm-TabBar-tabCloseIcon").click()
        self.root.wait_for(state="detached")
