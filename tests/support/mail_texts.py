"""Builds mail as mail programs write it, and the pictures that people put in it."""

from io import BytesIO

import pymupdf
from PIL import Image, ImageDraw, ImageFont

from awbflow_render.containers.body import fresh_text, thread
from awbflow_render.containers.message import lines_of
from tests.support.containers import message

INSTRUCTION = "Value is wrong: declare USD 30,230.00."
GOODS = [("Goods", "Quantity", "Value"), ("Tomato seed", "25 kg", "USD 1,200"), ("Onion seed", "40 kg", "USD 900")]


def mail(body, *attachments, pictures=(), **headers):
    """A body that starts with a tag is HTML, in which `cid:0` is the first of the pictures."""
    made = message(**headers)
    made.set_content(body, subtype="html" if body.startswith("<") else "plain")
    for at, picture in enumerate(pictures):
        made.add_related(picture, "image", "png", cid=f"<{at}>", filename=f"image{at + 1:03}.png")
    for name, content in attachments:
        made.add_attachment(content, "application", "octet-stream", filename=name)
    return made


def fresh(body, *, is_html=False):
    lines = lines_of(body.encode(), None, is_html=is_html)
    return fresh_text.of(lines, thread.own_lines(lines))


def text_of(pdf):
    with pymupdf.open(stream=pdf) as document:
        return " ".join(" ".join(page.get_text() for page in document).split())


def pictures_in(pdf):
    with pymupdf.open(stream=pdf) as document:
        return [(one["width"], one["height"]) for page in document for one in page.get_image_info()]


def table(rows=GOODS, *, ground="white", ink="black", rules="#d4d4d4", kind="PNG"):
    image = Image.new("RGB", (600, 24 * len(rows) + 1), ground)
    draw = ImageDraw.Draw(image)
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            draw.rectangle((200 * column, 24 * row, 200 * column + 199, 24 * row + 24), outline=rules or ground)
            draw.text((200 * column + 5, 24 * row + 5), cell, ink, ImageFont.load_default(13))
    return _saved(image, kind)


def logo(width=240, height=80, *, ground="white", ink="#0a3d91", words="NORDHAVN"):
    image = Image.new("RGB", (width, height), ground)
    draw, side = ImageDraw.Draw(image), min(height, width // 4)
    draw.ellipse((4, 4, side - 4, side - 4), "#e8641b")
    draw.text((side + 4, side // 4), words, ink, ImageFont.load_default(side // 2))
    return _saved(image)


def _saved(image, kind="PNG"):
    image.save(file := BytesIO(), kind)
    return file.getvalue()
