"""The tools for jobs. The engines' suite drives a REPL and a debugger with them."""

import pytest


@pytest.fixture(scope="module")
def call(box):
    tools = box.tools(max_chars=600)
    return lambda name, **arguments: tools.call(name, arguments)


def test_a_reply_is_bounded_masked_and_ends_with_the_state(box, call):
    reply = call("start_job", command="seq 100000; echo $MY_TOKEN; exit 3", timeout=60)
    number = box.jobs()[-1].number
    assert len(reply.text) <= 600 and reply.is_error
    assert f"100000\n***\n[Job {number} exited with 3.]\n[*** may stand" in reply.text
    assert call("read_job", job=number).text.startswith("(no new output)")
    assert "takes no input" in call("send_to_job", job=number, text="x").text


def test_a_wait_that_fails_still_gives_the_output(box, call):
    call("start_job", command="echo up; cat", wait_for="up")
    number = box.jobs()[-1].number
    assert call("send_to_job", job=number, text="a", enter=False, wait_for="a").text[:2] == "a\n"
    box.job(number).send("b\n")
    box.job(number).wait_for("b")
    reply = call("read_job", job=number, port=8125, timeout=0.05)
    assert (
        reply.text == f"b\n[Job {number} is running. The wait for port 8125 failed after 0.05 s.]"
    )
    assert reply.is_error and not call("kill_job", job=number).is_error


def test_output_from_before_the_input_is_given_but_not_waited_for(box, call):
    job = box.spawn("echo ready; read a; echo $a ready; read b; echo last").wait_for()
    reply = call("send_to_job", job=job.number, text="a", wait_for="ready")
    assert reply.text.startswith("ready\na ready\n")
    job.send("b\n")
    job.wait(60)
    reply = call("send_to_job", job=job.number, text="late")
    assert reply.is_error and reply.text.startswith("last\n")


def test_with_nothing_to_wait_for_the_first_output_is_given(call):
    assert call("start_job", command="echo up").text.startswith("up\n[Job")


def test_ctrl_c_reaches_a_program_at_a_terminal(box, call):
    call("start_job", command="python -i -q", terminal=True, wait_for=">>> ")
    job = box.jobs()[-1].number
    call(
        "send_to_job",
        job=job,
        text="while True: print(end=chr(33)); __import__('time').sleep(0.05)\n\n",
        wait_for="!",
    )
    assert not call("send_to_job", job=job, text="\x03", wait_for="KeyboardInterrupt").is_error
    assert "2\n" in call("send_to_job", job=job, text="1 + 1", wait_for="2\n").text
    call("kill_job", job=job)


def test_a_model_is_told_of_what_its_command_left_running(box, call):
    text = call("run_shell", command="(until rm /tmp/go; do sleep 0.01; done; echo hi) 2>&- &").text
    number = box.jobs()[-1].number
    assert f"[Job {number} is running: " in text
    box.write_file("/tmp/go", "")
    box.job(number).wait(60)
    assert f"job {number}. See its output with read_job." in call("run_shell", command=":").text
    assert call("read_job", job=number, timeout=60).text == f"hi\n[Job {number} exited with 0.]"


@pytest.mark.parametrize(
    ("name", "arguments", "text"),
    [
        ("read_job", {"job": 999}, "There is no job 999."),
        ("start_job", {"command": "true", "port": 70000}, "65535"),
        ("list_jobs", {"job": 1}, "list_jobs takes no arguments."),
    ],
)
def test_mistakes_come_back_as_replies(call, name, arguments, text):
    reply = call(name, **arguments)
    assert reply.is_error and text in reply.text
