import pytest

from nb_sandbox.system import text

pytestmark = pytest.mark.core

WESTERN = ["s='é'", "€", "x='½±§'\r\n", "print('ÅÄÖ åäö, “café”')", "x = 1\n" * 2000 + "é"]
UNICODE = [*WESTERN, "", "→∑√≈", "Ã©", "\x1b[31mé", "+/v8é", "😀 你好, мир"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_names_the_encoding_and_is_dropped(encoding):
    for sample in UNICODE:
        assert text.decode(f"\ufeff{sample}".encode(encoding)) == sample
        assert text.decode(f"\ufeff{sample}".encode(encoding), strict=True) == sample


def test_valid_utf8_is_never_taken_for_anything_else():
    for sample in [*UNICODE, "# coding: cp1252\né", "x" * 10_000_000 + "é"]:
        assert text.read(sample.encode()) == (sample, "utf_8")


def test_other_bytes_are_windows_1252_unless_strict():
    for sample in WESTERN:
        assert text.read(sample.encode("cp1252")) == (sample, text.WINDOWS)
        with pytest.raises(UnicodeError, match="not UTF-8"):
            text.decode(sample.encode("cp1252"), strict=True)


def test_bytes_that_are_none_of_them_are_refused():
    with pytest.raises(UnicodeError, match="not UTF-8 or Windows-1252"):
        text.decode("print('あ、')".encode("shift_jis"))
