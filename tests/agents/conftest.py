import sys

# These frameworks need Python 3.11. On any later one, a missing extra fails the run.
if sys.version_info < (3, 11):
    collect_ignore_glob = [
        "test_deepagents*",
        "test_inspect*",
        "test_mcp*",
        "test_openai*",
        "test_pydantic*",
    ]
