import csv
import io

import pytest

from nb_sandbox.cli.batch.summary import FileSummary, as_csv, as_table


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1", "@a", " =1", "\t=1", "a\n=1", "a;=1", 'a;"=1']
)
@pytest.mark.parametrize("delimiter", ",;")
def test_no_cell_of_the_csv_is_a_formula(text, delimiter):
    written = as_csv([FileSummary(text, message=text)]).decode("utf-8-sig")
    _, row = csv.reader(io.StringIO(written), delimiter=delimiter)
    assert not [cell for cell in row if cell.lstrip().startswith(tuple("=+-@"))]


def test_the_table_of_a_large_class_is_short_and_safe_to_print():
    entries = [FileSummary(f"{n}.py", "ok") for n in range(300)] + [FileSummary("\x1b[2J\udcff.py")]
    entries[-1].fail(1, "error", "one\ntwo\x1b]0;")
    table = as_table(entries)
    assert len(table.splitlines()) == 3
    assert table.replace("\n", "").isprintable()
    assert table.endswith("300 ok, 1 error.")
