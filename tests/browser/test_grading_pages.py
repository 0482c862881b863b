from playwright.sync_api import expect

from nb_sandbox.cli.batch import pages
from nb_sandbox.cli.batch.summary import FileSummary, Score
from tests.repo.conftest import write


def graded(name, score, text=""):
    test = Score(f"test_a{text}", 10, score or 0, "failed", text, text)
    entry = FileSummary(name, "ok", student=name, score=score, max_score=10, tests=[test])
    entry.message, entry.feedback = text, f"feedback/{name}.html"
    return entry


def test_the_overview_sorts_and_students_text_stays_text(browser, listener, tmp_path):
    hostile = f'</td><img src="{listener.url}/a"><script>document.title = "ran"</script>'
    odd = "a&b #1 <i>?"
    entries = [graded("s10", 9), graded("s9", 10), graded("s2", None), graded(odd, 0.5, hostile)]
    files = {entries[-1].feedback: pages.feedback(entries[-1])}
    write(tmp_path, {**files, "overview.html": pages.overview(entries)})
    with browser.new_page() as page:
        page.goto((tmp_path / "overview.html").as_uri())
        names = page.locator("tbody td:first-child")
        for heading, order in (
            ("Score", ["s2", odd, "s10", "s9"]),
            ("Score", ["s9", "s10", odd, "s2"]),
            ("Student", [odd, "s2", "s9", "s10"]),
        ):
            page.get_by_role("button", name=heading).press("Enter")
            expect(names).to_have_text(order)
        expect(page.locator("tbody tr").first).to_contain_text(hostile)
        assert (page.title(), page.locator("img, i").count()) == ("Overview", 0)
        page.get_by_role("link", name=odd).click()
        expect(page.locator("h1")).to_have_text(f"Feedback for {odd}")
        expect(page.locator("td.message")).to_have_text(hostile)
        assert page.locator("img, script").count() == 0
    assert listener.paths == []
