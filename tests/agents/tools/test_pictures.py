"""No image reaches a model that its API would refuse."""

import base64
import io
import random

import PIL.Image
import pytest


def encoded(image, form="PNG"):
    data = io.BytesIO()
    image.save(data, form)
    return data.getvalue()


def opened(reply):
    return [PIL.Image.open(io.BytesIO(base64.b64decode(each.data))) for each in reply.images]


def test_a_long_plot_is_cut_into_parts_that_lose_nothing(box):
    image = PIL.Image.linear_gradient("L").resize((27, 9288))
    box.write_file("long.png", encoded(image))
    code = "from IPython.display import Image; display(Image('long.png'))"
    reply = box.tools().call("run_python", {"code": code})
    assert "[Images 1-5: 27 by 9,288 pixels, cut in 5 from top to bottom]" in reply.text
    assert max(part.height for part in opened(reply)) <= 2000
    assert b"".join(part.convert("L").tobytes() for part in opened(reply)) == image.tobytes()
    assert not box.shell("ls -A /tmp | grep image").stdout

    twice = box.tools().call("run_python", {"code": f"{code}\n" * 3})
    assert len(twice.images) == 8 and max(max(part.size) for part in opened(twice)) <= 2000
    assert "[Images 6-8: 27 by 9,288 pixels, scaled to 17 by 6,000" in twice.text


@pytest.mark.parametrize(
    ("size", "form", "sizes"),
    [
        ((2000, 20), "PNG", [(2000, 20)]),
        ((2020, 2020), "JPEG", [(2000, 2000)]),
        ((4000, 10), "GIF", [(2000, 10)] * 2),
    ],
)
def test_a_file_is_fitted_too(box, size, form, sizes):
    box.write_file("picture", encoded(PIL.Image.new("RGB", size), form))
    reply = box.tools().call("read_file", {"path": "picture"})
    assert [part.size for part in opened(reply)] == sizes


def test_a_heavy_image_is_compressed(box, monkeypatch):
    monkeypatch.setattr("nb_sandbox.agents.tools.reply.MAX_IMAGE", 100_000)
    noise = PIL.Image.frombytes("RGB", (200, 200), random.Random(0).randbytes(3 * 200**2))
    box.write_file("noise.png", encoded(noise))
    (image,) = box.tools().call("read_file", {"path": "noise.png"}).images
    assert image.mime_type == "image/jpeg" and len(image.data) <= 100_000


def test_one_that_cannot_be_scaled_is_left_out_with_advice(box):
    box.write_file("cut.png", encoded(PIL.Image.new("L", (10, 9000)))[:60])
    reply = box.tools().call("read_file", {"path": "cut.png"})
    assert reply.is_error and not reply.images and "at most 2,000 pixels" in reply.text
