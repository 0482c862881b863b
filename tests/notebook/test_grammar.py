import pytest

from nb_sandbox.notebook.magics.grammar import parse_line


@pytest.mark.parametrize(
    ("line", "timeout", "packages"),
    [
        ("-t ./lib six", None, ["-t", "./lib", "six"]),
        ("-t 30 six", 30, ["six"]),
        ("six -t 5m -t lib -U", 300, ["six", "-t", "lib", "-U"]),
    ],
)
def test_install_takes_t_only_with_a_time(line, timeout, packages):
    _, _, args = parse_line(f"install {line}")
    assert args == {"timeout": timeout, "packages": packages}
