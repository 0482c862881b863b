"""Variables and proxies between a real kernel and its sandbox."""

import pytest

from tests.support import scope

MODEL = """%%sandbox
class Model:
    weight = 2
    def predict(self, x):
        print("predicting")
        display(self)
        return x * self.weight
    @property
    def costly(self):
        print("computing")
    def _repr_html_(self):
        return "<b>a model</b><script>alert(1)</script>"
model, a = Model(), 1
"""


@pytest.fixture(scope="module", autouse=True)
def model(kernel):
    kernel.ok(MODEL)


def test_the_advice_for_an_object_leads_to_a_proxy(kernel):
    advice = kernel.run("%sandbox get model").text.strip().rpartition(" with ")[2]
    assert advice == "%sandbox proxy model"
    kernel.ok(advice)
    cell = kernel.ok("model.predict(3)")
    assert (cell.stdout, cell.value) == ("predicting\n", "6")
    for shown in (cell.of("display_data"), kernel.ok("model").of("execute_result")):
        html = shown[0]["data"]["text/html"]
        assert "<b>a model</b>" in html and "script" not in html
    failed = kernel.run("model.predict(None)")
    assert "TypeError: unsupported operand" in failed.text and "remote.py" not in failed.text


@pytest.mark.needs(scope.TIME)
def test_a_call_shows_its_plot(kernel):
    kernel.ok("%%sandbox\nimport matplotlib.pyplot as plt\ndef draw(): plt.plot([1, 2])")
    (plot,) = kernel.ok("%sandbox proxy draw\ndraw()").of("display_data")
    assert "image/png" in plot["data"]


@pytest.mark.parametrize("jedi", [pytest.param(True, marks=pytest.mark.needs(scope.TIME)), False])
def test_tab_offers_a_proxys_public_names(kernel, jedi):
    kernel.ok(f"%config Completer.use_jedi = {jedi}\n%sandbox proxy other=model")
    assert set(kernel.complete("other.")) == {"other.costly", "other.predict", "other.weight"}
    assert kernel.run("other?\n%config Completer.use_jedi = False").status == "ok"


@pytest.mark.core
def test_a_function_sends_its_own_variables(kernel):
    kernel.ok(
        "rate = 'global'\n"
        "def send(rate):\n"
        "    %sandbox put rate\n"
        "    get_ipython().run_cell_magic('sandbox', '-i again=rate', 'print(rate, again)')\n"
        "def too_early():\n"
        "    %sandbox put rate\n"
        "    rate = 1\n"
        "def plain():\n"
        "    %sandbox put rate\n"
    )
    assert kernel.ok("send('local')").stdout == "local local\n"
    assert "no variable 'rate'" in kernel.run("too_early()").text
    kernel.ok("plain()")
    assert kernel.ok("%%sandbox\nrate").value == "'global'"


def test_one_bad_output_says_that_none_was_set(kernel):
    kernel.ok("a = 'old'")
    for cell in ("%%sandbox -o a,model\npass", "%sandbox get a missing"):
        assert "None of a, m" in kernel.run(cell).text
        assert kernel.ok("a").value == "'old'"


def test_bash_takes_numpys_scalars(kernel):
    kernel.ok("import numpy as np; n, x, b = np.int64(3), np.float32(0.1), np.bool_(1)")
    assert kernel.ok("%%sandbox bash -i n,x,b\necho $n $x $b").stdout == "3 0.1 True\n"
    kernel.ok("many = np.arange(2)")
    assert "must be text" in kernel.run("%%sandbox bash -i many\necho").text


@pytest.mark.core
def test_a_name_that_only_the_sandbox_has_gets_one_hint_that_works(kernel):
    kernel.ok("%%sandbox\ntotal = 7")
    kernel.ok("%%sandbox -n other\nelse_where = 8")
    for name, value in ("total", "7"), ("else_where", "8"):
        for _ in range(2):
            cell = kernel.run(f"(lambda: {name})()")
            hint = cell.text.splitlines()[-1]
            assert cell.status == "error" and cell.text.count(f"-o {name}") == 1
        kernel.ok(hint.partition(" with ")[2])
        assert kernel.ok(name).value == value
    for source in ("nowhere", "%%sandbox\nelse_where", "raise NameError('model')"):
        assert "is in the sandbox" not in kernel.run(source).text


def test_the_hint_neither_starts_a_sandbox_nor_disturbs_its_work(kernel):
    hog = "async def hog():\n    await asyncio.sleep(0.1)\n    time.sleep(600)\n"
    kernel.ok(f"%%sandbox -n busy\nimport asyncio, time\n{hog}task = asyncio.create_task(hog())")
    assert "is in the sandbox" not in kernel.run("import time; time.sleep(0.3); task").text
    assert "That task was stopped" in kernel.run("%%sandbox -n busy -t 0.2\npass").text
    kernel.ok("%sandbox stop -n busy")
    assert "is in the sandbox" not in kernel.run("task").text
    assert "stopped" in kernel.ok("%sandbox status -n busy").text
