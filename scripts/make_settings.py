"""Writes docs/settings.md from SandboxPolicy. A test fails if that page is out of date."""

from pathlib import Path

from nb_sandbox.config.policy import SETTINGS

PAGE = Path(__file__).parents[1] / "docs/settings.md"
HEAD = """\
<!-- Written by scripts/make_settings.py. Change nb_sandbox/config/policy.py instead. -->
# Settings

Each setting can be given in four ways. Later wins.

| Way | Example |
|---|---|
| A variable | `NB_SANDBOX_MEMORY=4g` |
| IPython's config | `c.SandboxPolicy.memory = "4g"`, or `%config SandboxPolicy.memory = "4g"` |
| A flag | `%sandbox set --memory 4g`, `nb-sandbox run --memory 4g` |
| An argument | `Sandbox(memory="4g")`, `SandboxPolicy(memory="4g")` |

Sizes are binary: `512m`, `2g`, `2GiB`. A time is seconds, or `30s`, `5m`, `1.5h`. A list is a
Python list, text with commas, or a repeated flag. A flag has `-` for `_`.

`None` counts as not given, so the earlier ways still hold. In `replace` and `configure` it clears a
setting, and a limit then goes back to what the variable or the config says.

| Setting | Default | Meaning |
|---|---|---|
"""


def page() -> str:
    rows = []
    for name, setting in SETTINGS.items():
        default = "" if setting.default in (None, ()) else f"`{setting.default}`"
        meaning = setting.help.replace("*", r"\*")
        rows.append(f"| `{name}` | {default} | {meaning} |\n")
    live = ", ".join(f"`{name}`" for name, setting in SETTINGS.items() if setting.live)
    return f"{HEAD}{''.join(rows)}\nThese change with no restart: {live}.\n"


if __name__ == "__main__":
    PAGE.write_text(page())
