import pytest
from smolagents import ChatMessage, CodeAgent, FinalAnswerTool, Model, tool

from nb_sandbox import Sandbox
from nb_sandbox.agents.smolagents import SandboxExecutor

from ..conftest import settings_for


class ScriptedModel(Model):
    """Stands in for a model: it answers with these pieces of code, in turn."""

    def __init__(self, *steps):
        super().__init__()
        self.steps = iter(steps)

    def generate(self, messages, **options):
        return ChatMessage(role="assistant", content=f"<code>\n{next(self.steps)}\n</code>")


@pytest.fixture(scope="module")
def box():
    with Sandbox(**settings_for("bubblewrap")) as sandbox:
        sandbox.run("pass")
        yield sandbox


def agent_in(box, *steps, tools=(), **options):
    model, executor = ScriptedModel(*steps), SandboxExecutor(box)
    return CodeAgent(list(tools), model, executor=executor, verbosity_level=-1, **options)


def test_code_runs_in_the_sandbox_and_tools_on_the_host(box):
    asked = []

    @tool
    def price(item: str) -> int:
        """Look up a price.

        Args:
            item: What to look up.
        """
        asked.append(item)
        return 7

    first = "import os\ntotal = price(item='tea') * count\nprint(os.getcwd())\ntotal"
    with agent_in(box, first, "final_answer({'total': total})", tools=[price]) as agent:
        assert agent.run("Add up.", additional_args={"count": 6}) == {"total": 42}
    assert asked == ["tea"]
    seen = agent.memory.steps[1].observations
    assert seen == "Execution logs:\n/workspace\nLast output from code snippet:\n42"
    assert "no tool named price" in box.run("price('tea')").error.message
    box.run("price = 3")
    assert box.run("price").value_repr == "3"


def test_the_model_sees_an_error_and_what_was_printed_before_it(box):
    agent = agent_in(box, "print('before')\n1 / 0", "final_answer(object())", "final_answer(None)")
    assert agent.run("Fail.") is None
    _, failed, unsafe, _ = agent.memory.steps
    assert "before" in failed.observations
    assert "ZeroDivisionError" in str(failed.error)
    assert "Convert it to plain data" in str(unsafe.error)


def test_final_answer_ends_the_code_and_may_be_a_tool_of_ones_own(box):
    class Shouted(FinalAnswerTool):
        def forward(self, answer):
            return answer.upper()

    code = "try: final_answer(answer='yes')\nexcept Exception: pass\nwent_on = True"
    assert agent_in(box, code, tools=[Shouted()]).run("Answer.") == "YES"
    assert box.run("'went_on' in dir()").value_repr == "False"


def test_a_managed_agent_is_called_back_on_the_host(box, make_one):
    clerk = agent_in(make_one(), "final_answer(6 * 7)", name="clerk", description="Calculates.")
    chief = agent_in(box, "final_answer(clerk(task='Multiply.'))", managed_agents=[clerk])
    assert chief.run("Delegate.").endswith("42")


def test_the_agent_goes_on_after_a_crash_with_the_variables_it_was_given(box):
    agent = agent_in(box, "import os\nos._exit(1)", "final_answer(given)")
    assert agent.run("Crash.", additional_args={"given": 5}) == 5
    assert "Variables are gone" in str(agent.memory.steps[1].error)


def test_every_step_has_the_tools_whatever_came_before_it(make_one):
    box = make_one()
    executor = SandboxExecutor(box)
    executor.send_tools({"price": lambda item: 7})
    executor("price = price('tea')")
    assert executor("price('cake')").output == "7"
    box.restart()
    assert executor("price('cake')").output == "7"


def test_a_value_that_colours_had_split_is_masked(make_one):
    executor = SandboxExecutor(make_one(env={"MY_TOKEN": "canary-0123456789"}))
    logs = executor("print('canary-\\x1b[31m0123\\x1b[m456789')").logs
    assert logs.startswith("***\n[*** may stand for a private value")


def test_the_model_gets_the_words_of_a_display_and_of_a_value(box):
    code = "from IPython.display import *\ndisplay(HTML('<b>shown</b>'))\nMarkdown('*last*')"
    output = SandboxExecutor(box)(code)
    assert (output.logs, output.output) == ("shown\n", "last")
