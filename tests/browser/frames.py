"""The frames in which charts and outputs with script are shown."""

from playwright.sync_api import expect


def inside(output):
    return output.frame_locator(".nbs-frame > iframe").frame_locator("iframe")


def drawn(output):
    """The frame of a chart, once that is drawn."""
    output.scroll_into_view_if_needed()
    expect(output.locator(".nbs-frame[data-drawn]")).to_be_visible()
    return inside(output)


def show_it(output):
    output.get_by_role("button", name="Show it").click()
    return inside(output)


def assert_cut_off(frame):
    reach = "() => { try { return top.document.title } catch (error) { return error.name } }"
    assert frame.locator("body").evaluate(reach) == "SecurityError"
