import re

from hypothesis import given, settings
from hypothesis import strategies as st

from nb_sandbox import SandboxPolicy
from nb_sandbox.client.masks import Masks
from nb_sandbox.client.transcript import Transcript
from nb_sandbox.notices import Wording

POLICY = SandboxPolicy(max_output="1k")


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(["stdout", "stderr"]), st.integers(1, 700)), max_size=20))
def test_each_stream_is_its_head_and_its_tail_with_the_gap_counted(writes):
    transcript, whole = Transcript(POLICY, Masks(), None, Wording()), {"stdout": "", "stderr": ""}
    for number, (stream, size) in enumerate(writes):
        whole[stream] += chr(65 + number) * size
        transcript.write(stream, bytes([65 + number]) * size)
    transcript.end()
    kept = 0
    for stream, text in whole.items():
        match = re.fullmatch(
            r"(\w*)(?:\n\[... ([\d,]+) bytes left out ...\]\n(\w*))?", transcript.text(stream)
        )
        head, gap, tail = match[1], int((match[2] or "0").replace(",", "")), match[3] or ""
        assert text.startswith(head) and text[len(head) + gap :] == tail
        kept += len(head + tail)
    assert kept <= 1024 and transcript.truncated == (kept < sum(map(len, whole.values())))
