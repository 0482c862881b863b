"""Jobs from a notebook's cells."""

from tests.conftest import settings_for
from tests.support.kernel import environment, running_kernel

from .test_kernel import sandboxed


def test_a_background_cell_is_listed_read_and_killed(tmp_path):
    with running_kernel(settings_for("bubblewrap"), tmp_path) as kernel:
        assert kernel.ok("%sandbox jobs").text == "There are no jobs.\n"
        kernel.ok("word = 'up'")
        started = kernel.ok("%%sandbox bash --bg -i word --result job\necho $word\nsleep 600").text
        assert "Started job 1. See its output with %sandbox logs 1\n" in started
        kernel.ok("job.wait_for('up')")
        for _ in range(2):
            assert kernel.ok("%sandbox logs 1").text.strip() == "up\n[Job 1 is running.]"
        kernel.ok("%%sandbox bash\nsleep 601 &")
        assert kernel.ok("%sandbox kill 1").text == "Killed job 1.\n"
        assert kernel.ok("%sandbox jobs").text.splitlines() == [
            "JOB  STATE            COMMAND",
            "1    exited with 137  echo $word sleep 600",
            "2    running          sleep 601 &",
        ]
        for cell, text in [
            ("%sandbox logs 9", "There is no job 9. There are: 1, 2."),
            ("%sandbox kill all", "give a number from %sandbox jobs"),
            ("%%sandbox --bg\n1", "--bg is for bash cells"),
            ("%%sandbox bash --bg -t 5\n:", "no time limit"),
            ("%sandbox load x --from nobody", "'nobody' has no checkpoint 'x'"),
        ]:
            refused = kernel.run(cell)
            assert refused.status == "error" and text in refused.text
            assert "Traceback" not in refused.text

        kernel.ok("%%sandbox bash -n jobs-source\necho theirs >f")
        kernel.ok("%sandbox save ready -n jobs-source")
        assert (
            "ended the running jobs: 2." in kernel.ok("%sandbox load ready --from jobs-source").text
        )
        assert kernel.ok("%%sandbox bash\ncat f").text == "theirs\n"
        kernel.ok("%sandbox remove -n jobs-source")


def test_the_sandboxed_kernel_has_jobs_with_no_question(tmp_path):
    with sandboxed(tmp_path, **environment(settings_for("bubblewrap"))) as kernel:
        started = kernel.ok("%%sandbox bash --bg\necho up; touch /tmp/up; sleep 600").text
        assert "Started job 1. See its output with %sandbox logs 1\n" in started
        assert "ignores" not in started
        kernel.ok("%%sandbox bash\nuntil [ -e /tmp/up ]; do sleep 0.01; done")
        assert "1    running  echo up" in kernel.ok("%sandbox jobs").text
        assert "Killed job 1." in kernel.ok("%sandbox kill 1").text
        assert "up\n[Job 1 exited with 137.]" in kernel.ok("%sandbox logs 1").text
        refused = kernel.run("%sandbox logs 2")
        assert "There is no job 2" in refused.text and "Traceback" not in refused.text
