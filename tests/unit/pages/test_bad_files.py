import io
import zipfile
from contextlib import closing

import pymupdf
import pytest
from PIL import Image

from awbflow.domain.limits import MEGABYTE, Limits
from awbflow.domain.outcomes import Reason
from awbflow_render.renderer import Renderer
from tests.support.pdf_drawing import document, encoded, reason, scan


def fax(pages):
    sheet = scan().convert("1", dither=Image.Dither.NONE)
    return encoded(sheet, "TIFF", compression="group4", save_all=True, append_images=[sheet] * (pages - 1))


def test_what_is_no_document_is_turned_away(renderer):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("first.pdf", document("one").tobytes())
    assert reason(renderer, b"") is Reason.EMPTY_FILE
    assert reason(renderer, b"<html>Sign in</html>") is Reason.NOT_A_DOCUMENT
    assert reason(renderer, archive.getvalue()) is Reason.NOT_A_DOCUMENT


def test_a_locked_pdf_is_turned_away(renderer):
    data = document("one").tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="user", owner_pw="owner")
    assert reason(renderer, data) is Reason.PASSWORD_PROTECTED


@pytest.mark.parametrize("share", [0.05, 0.5, 0.9])
@pytest.mark.parametrize(
    "whole",
    [
        lambda: document("one", "two", "three").tobytes(),
        lambda: fax(3),
        lambda: encoded(scan(), "JPEG"),
        lambda: encoded(scan(), "PNG"),
    ],
    ids=["pdf", "tiff", "jpeg", "png"],
)
def test_a_file_that_is_cut_off_is_damaged(renderer, whole, share):
    data = whole()
    assert reason(renderer, data[: int(len(data) * share)]) is Reason.DAMAGED_FILE


def test_a_tiff_cut_in_a_directory_does_not_pass_for_a_shorter_one(renderer):
    data = fax(3)
    image = Image.open(io.BytesIO(data))
    image.seek(1)
    link_to_next = image.tag_v2.offset + 2 + 12 * len(image.tag_v2)
    assert reason(renderer, data[:link_to_next]) is Reason.DAMAGED_FILE


def test_a_pdf_cut_in_its_last_revision_does_not_pass_for_the_one_before(renderer, tmp_path):
    path = tmp_path / "amended.pdf"
    document("one").save(path)
    first = path.stat().st_size
    with pymupdf.open(path) as pdf:
        pdf.new_page().insert_text((72, 72), "two")
        pdf.saveIncr()
    assert reason(renderer, path.read_bytes()[: first + 60]) is Reason.DAMAGED_FILE


def test_a_pdf_with_a_hole_is_not_repaired_to_a_blank_page(renderer):
    pdf = document("one", "two")
    data = pdf.tobytes()
    start = data.index(b"\n%d 0 obj" % pdf[1].get_contents()[0])
    holed = data[:start] + data[data.index(b"endobj", start) + 6 :]
    assert reason(renderer, holed) is Reason.DAMAGED_FILE


def test_a_page_tree_that_undercounts_loses_no_page(renderer):
    data = document("one", "two", "three").tobytes()
    assert reason(renderer, data.replace(b"/Count 3", b"/Count 2")) is Reason.DAMAGED_FILE


def test_limits_are_enforced():
    giant = document("one")
    image = giant[0].insert_image((0, 0, 99, 99), stream=encoded(scan(dpi=10), "JPEG"))
    giant.xref_set_key(image, "Width", "60000")
    giant.xref_set_key(image, "Height", "60000")
    with closing(Renderer(Limits(file_bytes=MEGABYTE, pages=2, memory_bytes=512 * MEGABYTE))) as renderer:
        assert reason(renderer, document("one").tobytes().ljust(MEGABYTE + 1)) is Reason.FILE_TOO_LARGE
        assert reason(renderer, document("one", "two", "three").tobytes()) is Reason.TOO_MANY_PAGES
        assert reason(renderer, fax(3)) is Reason.TOO_MANY_PAGES
        assert reason(renderer, encoded(Image.new("1", (7000, 7000)), "PNG")) is Reason.IMAGE_TOO_LARGE
        assert reason(renderer, giant.tobytes()) is Reason.IMAGE_TOO_LARGE
        assert len(renderer.render(io.BytesIO(fax(2)), io.BytesIO()).pages) == 2
