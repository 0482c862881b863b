import base64
import io
import re
import struct
from xml.etree import ElementTree

import pytest
from PIL import Image

from nb_sandbox.displays import images

from . import hostile
from .checks import check_bundle


def encoded(kind, mode="RGB", **options):
    content = io.BytesIO()
    Image.new(mode, (30, 20)).save(content, kind, **options)
    return base64.b64encode(content.getvalue()).decode()


def png_header(side):
    content = base64.b64decode(hostile.PIXEL)
    return content[:16] + struct.pack(">II", side, side) + content[24:]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("png", {}),
        ("gif", {}),
        ("jpeg", {}),
        ("jpeg", {"progressive": True, "comment": "x"}),
        ("webp", {}),
        ("webp", {"lossless": True}),
        ("webp", {"mode": "RGBA"}),
    ],
)
def test_an_image_is_known_by_its_bytes_not_its_label(kind, options):
    image = encoded(kind, **options)
    assert images.raster(image) == (f"image/{kind}", image, 600)
    assert check_bundle({"image/png": image}).data == {f"image/{kind}": image}


@pytest.mark.parametrize(
    "content", [b"", b"<svg onload=f()>", b"GIF89a", b"\xff\xd8" + b"\xff" * 9999]
)
def test_what_is_not_an_image_is_dropped(content):
    result = check_bundle({"image/png": base64.b64encode(content).decode()})
    assert result.data == {}
    assert "not PNG" in result.omitted[0]


def test_nothing_rides_along_in_the_base64():
    source = hostile.PIXEL[:8] + '"<>\n' + hostile.PIXEL[8:]
    assert check_bundle({"image/png": source}).data == {"image/png": hostile.PIXEL}


def test_a_small_file_of_very_many_pixels_is_dropped():
    result = check_bundle({"image/png": base64.b64encode(png_header(20_000)).decode()})
    assert result.data == {}
    assert "megapixels" in result.omitted[0]


def test_images_in_html_share_one_pixel_limit():
    image = f'<img src="{hostile.data_uri("image/png", png_header(7000))}">'
    assert check_bundle({"text/html": image * 5}).data["text/html"].count("src=") == 2


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (
            {"width": 10.5, "height": "20", "alt": "x", "isolated": True},
            {"width": 10, "height": 20},
        ),
        ({"width": '1" onload="f()', "height": float("nan")}, None),
        ({"width": -1, "height": 10**9}, None),
    ],
)
def test_only_a_sane_size_is_kept_of_the_metadata(given, kept):
    result = check_bundle({"image/png": hostile.PIXEL}, {"image/png": given, "isolated": True})
    assert result.metadata == ({"image/png": kept} if kept else {})


@pytest.mark.parametrize(
    "source",
    [
        '<svg><use xlink:href="#é"/></svg>',
        '\ufeff\r\n<?xml version="1.0"?>\r\n<svg xmlns="http://www.w3.org/2000/svg"></svg>',
    ],
)
def test_svg_becomes_an_image_of_a_whole_document(source):
    outer = check_bundle({"image/svg+xml": source}).data["image/svg+xml"]
    document = base64.b64decode(re.search('href="data:image/svg.xml;base64,(.*?)"', outer)[1])
    assert ElementTree.fromstring(document).tag == "{http://www.w3.org/2000/svg}svg"


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ('width="4.5pt" height=\'3in\' viewBox="0 0 9 9"', {"width": "4.5pt", "height": "3in"}),
        ('viewBox="-5,-5 10.5 20" stroke-width="3"', {"viewBox": "0 0 10.5 20"}),
        ('width="100%" height="1\' onload=\'f()"', {}),
        ('width="1000000" height="9"', {"height": "9"}),
    ],
)
def test_an_svg_keeps_a_sane_size(given, kept):
    outer = check_bundle({"image/svg+xml": f"<svg {given}/>"}).data["image/svg+xml"]
    assert ElementTree.fromstring(outer).attrib == kept


@pytest.mark.parametrize(("given", "kept"), [("light", True), ("dark", True), (["dark"], False)])
def test_a_transparent_plot_keeps_the_background_that_it_needs(given, kept):
    metadata = {"needs_background": given}
    assert check_bundle({"image/png": hostile.PIXEL}, metadata).metadata == (
        metadata if kept else {}
    )
    drawing = check_bundle({"image/svg+xml": "<svg/>"}, metadata).data["image/svg+xml"]
    assert ("background" in drawing) == kept


def test_svg_with_entities_is_dropped():
    result = check_bundle({"image/svg+xml": '<!DOCTYPE svg [<!ENTITY a "b">]><svg>&a;</svg>'})
    assert result.data == {}
    assert "entities" in result.omitted[0]
