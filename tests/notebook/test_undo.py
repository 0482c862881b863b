"""`%sandbox undo` undoes the last cell of code, with the magics and in the sandboxed kernel."""

from tests.conftest import settings_for
from tests.support.kernel import environment, running_kernel

from .test_kernel import sandboxed


def test_a_cell_is_undone_with_its_inputs_and_our_lines_are_no_cells(tmp_path):
    with running_kernel(settings_for("bubblewrap"), tmp_path) as kernel:
        kernel.ok("%%sandbox\na = [1]")
        kernel.ok("a, b = [2], 3")
        kernel.ok("%%sandbox -i a,b -o a\na.append(b)")
        assert "2 cells back" in kernel.ok("%sandbox status").text
        assert "Undid the cell: a.append(b)\n" in kernel.ok("%sandbox undo").text
        kernel.ok("%sandbox on")
        assert kernel.ok("a, 'b' in globals()").value == "([1], False)"
        assert "Undid 2 cells" in kernel.ok("%sandbox undo 2").text
        refused = kernel.run("%sandbox undo")
        assert refused.status == "error" and "Nothing was changed" in refused.text
        assert "Traceback" not in refused.text


def test_the_sandboxed_kernel_undoes_with_no_question(tmp_path):
    with sandboxed(tmp_path, **environment(settings_for("bubblewrap"))) as kernel:
        kernel.ok("a = [1]")
        kernel.ok("a.append(2)")
        kernel.ok("a.append(3)")
        kernel.ok("%sandbox status")
        for number in (3, 2):
            assert kernel.ok("%sandbox undo").text.startswith(f"Undid the cell: a.append({number})")
        refused = kernel.run("%sandbox undo 2\na.clear()")
        assert refused.status == "error" and "Undo goes 1 cell back" in refused.text
        assert "Traceback" not in refused.text and kernel.ok("a").value == "[1]"
