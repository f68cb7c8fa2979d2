"""Only a parser's refusal of a file's bytes is damage. These run the jobs in this process, to put errors into them."""

import errno
import io
import random
import tempfile
from contextlib import suppress

import pytest
from PIL import Image
from PIL.TiffImagePlugin import IFDRational

from awbflow.documents.pages import clean_pdf, display_list, image_metadata, tiff_pages
from awbflow.documents.pages.clean_copy import write_clean_copy
from awbflow.domain.containers import UnpackBudget
from awbflow.domain.errors import BadDocument, Failed, Refused
from awbflow.domain.file_kinds import PICTURES
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason
from awbflow.domain.shipment_list import Layout
from awbflow.infra.sandbox import Sandbox
from awbflow.infra.sandbox.job import Job
from awbflow.infra.sandbox.parser_errors import damage_from
from awbflow.lists.parse import ListReader
from awbflow_render.containers import member_writer
from awbflow_render.containers.jobs import unpack
from awbflow_render.jobs import render
from tests.support.containers import eml, msg, zipped
from tests.support.pdf_drawing import document, encoded
from tests.support.pictures import CODINGS, ENDINGS, GRAINY, SMALL, in_format, old_jpeg_tiff, phone_exif

ERRORS = [TypeError, ValueError, KeyError, IndexError, AttributeError, OSError, RuntimeError, RecursionError]


def run(job, data, *arguments):
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as output:
        source.write(data)
        source.seek(0)
        return job(Job(source, output, Limits(), lambda: None), *arguments)


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


@pytest.mark.parametrize("kind", [kind.name for kind in PICTURES])
def test_our_error_in_a_pictures_page_is_not_damage(monkeypatch, kind):
    data = in_format(SMALL, kind)
    for error in ERRORS:
        for module in image_metadata, tiff_pages:
            monkeypatch.setattr(module, "page_size", raising(error))
        with pytest.raises(error):
            run(write_clean_copy, data)


@pytest.mark.parametrize("error", ERRORS)
def test_our_error_in_an_open_pdf_is_not_damage(monkeypatch, error):
    monkeypatch.setattr(clean_pdf, "copy_pages", raising(error))
    with pytest.raises(error):
        run(write_clean_copy, document("one").tobytes())


def test_our_error_that_mupdf_passes_on_as_its_own_is_not_damage(monkeypatch):
    monkeypatch.setattr(display_list.Recorder, "close_device", raising(TypeError))
    with pytest.raises(Exception, match="TypeError") as caught:
        run(render, document("one").tobytes())
    assert not isinstance(caught.value, BadDocument)


@pytest.mark.parametrize("error", ERRORS)
@pytest.mark.parametrize("pack", [zipped, eml, msg])
def test_our_error_in_a_container_is_not_damage(monkeypatch, pack, error):
    data = pack(("a.pdf", b"%PDF-"))
    monkeypatch.setattr(member_writer.MemberWriter, "add_stream", raising(error))
    with pytest.raises(error):
        run(unpack, data, UnpackBudget.within(Limits(), 0, 0, 0))


def test_our_error_in_reading_a_list_is_not_damage(monkeypatch):
    monkeypatch.setattr(Sandbox, "run", raising(Failed(Reason.PROCESSING_FAILED)))
    with pytest.raises(Refused, match="an error of its own"):
        ListReader(Limits()).read(io.BytesIO(b"1"), "awbs.csv", Layout(), ["fedex"])


def test_a_wrong_call_or_a_failing_disk_is_not_damage_though_the_library_raises():
    class Failing(io.BytesIO):
        def read(self, *_):
            raise OSError(errno.EIO, "the disk")

    with pytest.raises(TypeError), damage_from("PIL"):
        IFDRational(72) / object()
    with pytest.raises(OSError, match="the disk"), damage_from("PIL"):
        Image.open(Failing())


@pytest.mark.parametrize("coding", CODINGS, ids=str)
def test_a_jpeg_that_is_cut_anywhere_is_damaged_whatever_follows(coding):
    whole = encoded(GRAINY, "JPEG", **coding)
    between_scans = whole.rindex(b"\xff\xda")
    longest = len(whole) * 3 // 4  # a trailer passes for pixels up to its first byte that cannot be one
    for length in (*random.Random(0).sample(range(3, longest), 12), between_scans, longest):
        for ending in ENDINGS.values():
            with pytest.raises(BadDocument, match=Reason.DAMAGED_FILE):
                run(write_clean_copy, whole[:length] + ending)


@pytest.mark.parametrize("kind", [*(kind.name for kind in PICTURES), "old JPEG", "PDF"])
def test_a_file_with_changed_bytes_is_read_or_refused_and_never_blamed_on_us(kind):
    small, chance, refused = SMALL.reduce(4), random.Random(kind), 0
    special = {"old JPEG": lambda: old_jpeg_tiff(small), "PDF": lambda: document("one", "two").tobytes()}
    whole = special[kind]() if kind in special else in_format(small, kind, exif=phone_exif(6))
    for _ in range(60):
        data = bytearray(whole)
        for _ in range(3):
            data[chance.randrange(min(len(data), chance.choice((60, 600, 6000))))] = chance.randrange(256)
        refused += 1
        with suppress(BadDocument):
            run(write_clean_copy, data)
            refused -= 1
    assert refused
