import pytest

from nb_sandbox.system import text as encodings

TEXT = "café = 1 €\r\n"
MARKED = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("encoding", MARKED)
def test_a_byte_order_mark_names_the_encoding_and_is_dropped(encoding):
    data = f"\ufeff{TEXT}".encode(encoding)
    assert encodings.encoding_of(data) == encoding
    assert encodings.decode(data, strict=True) == TEXT
    assert encodings.to_utf8(data) == TEXT.encode()


def test_windows_1252_is_guessed_unless_strict():
    data = TEXT.encode("cp1252")
    assert encodings.decode(data) == TEXT
    assert encodings.to_utf8(data) == data
    with pytest.raises(UnicodeDecodeError):
        encodings.decode(data, strict=True)


def test_a_wide_file_that_is_cut_short_keeps_its_text():
    assert encodings.decode("abc".encode("utf-16")[:-1]) == "ab\ufffd"
