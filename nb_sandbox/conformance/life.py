"""The pipe, and what lasts from one container to the next."""

from __future__ import annotations

import os
import random

from ..api.sandbox import Sandbox
from .fixtures import Fixtures, Make, until


class LifecycleTests(Fixtures):
    def test_python_and_shell_cells_share_env_and_cwd(self, box: Sandbox) -> None:
        box.shell("cd /workspace && mkdir -p out && cd out && export STAGE=test").check()
        box.run("import os; total = 41").check()
        value = box.run("os.getcwd(), os.environ['STAGE'], total + 1").value_repr
        assert value == "('/workspace/out', 'test', 42)"

    def test_the_pipe_carries_every_byte_both_ways(self, box: Sandbox) -> None:
        data = random.Random(0).randbytes(12 << 20)
        box.write_file("/workspace/random", data)
        assert box.read_file("/workspace/random") == data

    def test_streams_stay_apart(self, box: Sandbox) -> None:
        result = box.shell("cat; echo err >&2; exit 3", stdin="out\n")
        assert (result.stdout, result.stderr, result.returncode) == ("out\n", "err\n", 3)

    def test_a_web_server_runs_as_a_job(self, box: Sandbox) -> None:
        box.write_file("/tmp/site/page.txt", "served")
        job = box.spawn("python3 -m http.server 8071 --bind 127.0.0.1", cwd="/tmp/site")
        job.wait_for(port=8071)
        assert box.shell("sleep 600", timeout=0.1).timed_out
        fetch = (
            "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8071); "
            "c.request('GET', '/page.txt'); print(c.getresponse().read())"
        )
        assert box.exec(["python3", "-c", fetch]).stdout == "b'served'\n"
        assert '"GET /page.txt HTTP/1.1" 200' in job.wait_for(" 200 ").read()
        job.kill()
        assert job.returncode == 137
        assert "ConnectionRefusedError" in box.exec(["python3", "-c", fetch]).stderr

    def test_a_model_drives_python_and_pdb_at_a_terminal(self, box: Sandbox) -> None:
        tools = box.tools(show=False)

        def call(name: str, **arguments: object) -> str:
            reply = tools.call(name, arguments)
            assert not reply.is_error, reply.text
            return reply.text

        def send(text: str, **more: object) -> str:
            return call("send_to_job", job=box.jobs()[-1].number, text=text, **more)

        call("start_job", command="python3 -i", terminal=True, wait_for=">>> ")
        assert "(42, True)" in send("import os; 6 * 7, os.isatty(0)", wait_for=">>> ")
        assert "exited with 0" in send("", eof=True, timeout=60)

        call("write_file", path="/tmp/bug.py", content="total = 20\ntotal += 1\nprint(total)\n")
        call("start_job", command="python3 -m pdb /tmp/bug.py", terminal=True, wait_for="(Pdb) ")
        assert "-> total += 1" in send("next", wait_for="(Pdb) ")
        assert "\n40\n" in send("p total * 2", wait_for="(Pdb) ")
        assert "was killed" in call("kill_job", job=box.jobs()[-1].number)

    def test_a_named_sandbox_keeps_its_files_until_it_is_reset(self, make: Make) -> None:
        name = f"suite-{os.urandom(4).hex()}"
        first = make(name)
        first.shell("echo a > /workspace/a; echo b > ~/b; echo c > /tmp/c; export A=1").check()
        first.stop()
        second = make(name).start(resume=True)
        assert second.shell("cat /workspace/a ~/b /tmp/c; echo $A").stdout == "a\nb\n1\n"
        second.reset()
        assert second.shell("cat /workspace/a ~/b; echo $A").stdout == "\n"

    def test_an_unnamed_sandbox_survives_its_container_and_leaves_nothing(self, make: Make) -> None:
        box = make()
        box.run("import os; os.mkdir('d'); os.chdir('d'); open('f', 'w').write('kept')").check()
        box.internal.kill_container()
        until(lambda: box.status().state == "dead")
        result = box.shell("cat f")
        assert (result.stdout, result.cwd, result.state_lost) == ("kept", "/workspace/d", True)
        assert any("Variables are gone" in notice for notice in result.notices)
        folder = box.internal.state_folder
        box.stop()
        assert not folder.exists()
