import importlib
import sys

import pytest

FRAMEWORKS = {
    "smolagents": "smolagents.agent_types",
    "deepagents": "deepagents.backends.protocol",
    "inspect": "inspect_ai.util",
    "mcp": "mcp_types",
    "openai-agents": "agents.sandbox",
    "pydantic-ai": "pydantic_ai.workspaces",
}


@pytest.mark.parametrize("extra", FRAMEWORKS)
def test_a_missing_extra_says_what_to_install(extra, monkeypatch):
    for name in [FRAMEWORKS[extra].partition(".")[0], FRAMEWORKS[extra]]:
        monkeypatch.setitem(sys.modules, name, None)
    module = f"nb_sandbox.agents.{extra.replace('-', '_')}"
    monkeypatch.delitem(sys.modules, module, raising=False)
    with pytest.raises(ImportError, match=rf"^{module} .*pip install '\.\[{extra}\]'"):
        importlib.import_module(module)
