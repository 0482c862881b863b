import pytest

from nb_sandbox.config.flags import FlagError
from nb_sandbox.control.cells.parser import parse_header, parse_untrusted


@pytest.mark.parametrize(
    ("line", "language"),
    [
        ("", "python"),
        ("sh", "bash"),
        ("'bash'", "bash"),
        ("-t 5 bash # it's quick", "bash"),
        ("# faster than bash", "python"),
        ("--name bash", "python"),
        ("--cwd 'my bash files'", "python"),
        ("--input sh", "python"),
        ("-i a, bash", "bash"),
    ],
)
def test_every_front_end_reads_the_same_language(line, language):
    assert parse_header(line).language == language
    assert parse_untrusted(f"%%sandbox {line}\r\nbody").language == language


@pytest.mark.parametrize("line", ["-i a,b", "-i a, b", "-i a , b", "-i a ,b", "--input=a, b"])
def test_a_list_may_have_spaces(line):
    header = parse_header(f"{line} -o c, d=e -t 2m")
    assert header.inputs == (("a", "a"), ("b", "b"))
    assert (header.outputs, header.timeout) == ((("c", "c"), ("d", "e")), 120)


@pytest.mark.parametrize(
    ("line", "language"),
    [
        ("bash --memory 64g", "bash"),
        ("bash -o x", "bash"),
        ("sh -t soon", "bash"),
        ("--memory 64g", "python"),
        ("--image python", "python"),
        ("--bogus # bash", "python"),
    ],
)
def test_a_wrong_flag_does_not_change_a_hostile_cells_language(line, language):
    cell = parse_untrusted(f"%%sandbox {line}\nbody")
    assert (cell.language, cell.code, cell.has_flags) == (language, "body", True)


@pytest.mark.parametrize(
    "line",
    [
        "bsh",
        "python bash",
        "--image bash",
        "-t soon sh",
        "python --shell bash",
        "-n 'a bash",
        "-i a " * 5000,
    ],
    ids=lambda line: line[:20],
)
def test_a_hostile_cell_of_doubtful_language_is_refused(line):
    with pytest.raises(FlagError, match="Python or bash"):
        parse_untrusted(f"%%sandbox {line}\nbody")


@pytest.mark.parametrize(
    "before",
    ["", "# it's\n", "!echo '''\n", "a = '''\n'''\n", "a = \"'''\\\"\"\n", "%%time\n", "'open\n"],
)
def test_our_lines_become_blank_ones(before):
    cell = parse_untrusted(f"{before}%load_ext nb_sandbox\n%sandbox start -e A='\nx")
    assert (cell.code, cell.commands) == (f"{before}\n\nx", ("start -e A='",))


@pytest.mark.parametrize(
    "source",
    [
        "a = '''\n%sandbox stop\n'''",
        'a = """ \\""" \n%load_ext nb_sandbox\n"""',
        "a = 'b\\\n%sandbox stop'",
        "%%writefile notes.txt\n%sandbox stop",
    ],
)
def test_a_line_that_is_data_stays(source):
    cell = parse_untrusted(source)
    assert (cell.code, cell.commands) == (source, ())
