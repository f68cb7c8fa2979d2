"""ZIP files and portfolios, through the sandbox."""

import struct
import zipfile
import zlib

import pymupdf
import pytest

from awbflow.domain.limits import MEGABYTE
from tests.support.containers import portfolio, zipped

A, B = ("a.pdf", b"%PDF-first" * 9), ("b.pdf", b"%PDF-second")
FLAGS, METHOD, SIZE = 8, 10, 24


def patched(archive, field, value, layout="<H"):
    """With one field of its first member changed, in the central directory."""
    data = bytearray(archive)
    struct.pack_into(layout, data, data.index(b"PK\x01\x02") + field, value)
    return bytes(data)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_members_come_out_whole_and_in_order(unpack, method):
    assert unpack(zipped(B, A, method=method)).members == [B, A]


def test_a_name_loses_its_path_and_two_of_one_name_both_stay(unpack):
    names = ["day/", "day/a.pdf", "../../a.pdf", "/abs/b.pdf", "C:\\scans\\c.pdf", "line\nbreak.pdf"]
    members = unpack(zipped(*((name, name) for name in names))).members
    assert [name for name, _ in members] == ["a.pdf", "a.pdf", "b.pdf", "c.pdf", "line\ufffdbreak.pdf"]
    assert [content.decode() for _, content in members] == names[1:]


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_an_unmarked_name_from_a_mac_or_from_windows_is_readable(unpack, encoding):
    written = "Gebühr.pdf".encode(encoding)
    archive = zipped(("x" * len(written), b"1")).replace(b"x" * len(written), written)
    assert unpack(archive).members == [("Gebühr.pdf", b"1")]


def test_a_unicode_name_is_taken_over_the_local_one(unpack):
    entry, name = zipfile.ZipInfo("___.pdf"), "請求書.pdf".encode()
    entry.extra = struct.pack("<HHBI", 0x7075, 5 + len(name), 1, zlib.crc32(b"___.pdf")) + name
    assert unpack(zipped((entry, b"1"), ("счёт.pdf", b"2"))).members == [("請求書.pdf", b"1"), ("счёт.pdf", b"2")]


def test_what_systems_leave_beside_documents_is_skipped(unpack):
    clutter = ["__MACOSX/._a.pdf", ".DS_Store", "scans/Thumbs.db", "~$list.xlsx"]
    found = unpack(zipped(A, (".b.pdf", b"1"), *((name, b"x") for name in clutter)))
    assert found.members == [A, (".b.pdf", b"1")]
    assert found.skipped == [(name.rpartition("/")[2], "system_file") for name in clutter]


@pytest.mark.parametrize(
    ("change", "reason"),
    [((FLAGS, 1), "password_protected"), ((METHOD, 9), "unknown_compression"), ((SIZE, 5), "damaged_file")],
)
def test_a_member_that_cannot_come_out_does_not_hold_up_the_rest(unpack, refusal, change, reason):
    assert unpack(patched(zipped(A, B), *change)).members == [("a.pdf", reason), B]
    assert refusal(patched(zipped(A), *change)) == reason


def test_nothing_is_kept_of_a_member_that_fails_half_way(unpack):
    archive = zipped(("long.pdf", bytes(MEGABYTE + 9000) + b"end"), B, method=zipfile.ZIP_STORED)
    assert unpack(archive.replace(b"\0end", b"\0bad")).members == [("long.pdf", "damaged_file"), B]


def test_a_bomb_is_refused_or_stopped_at_the_size_that_it_declares(unpack, refusal):
    zeros = bytes(2 * MEGABYTE)
    assert refusal(zipped(*((f"{number}.pdf", zeros) for number in range(3)))) == "unpacks_too_large"
    bomb = zipped(("bomb.pdf", zeros * 8), B)
    assert unpack(bomb).members == [("bomb.pdf", "file_too_large"), B]
    assert unpack(patched(bomb, SIZE, 100, "<I")).members == [("bomb.pdf", "damaged_file"), B]


def test_the_limits_are_exact(unpack, refusal):
    archive, size = zipped(A, B), len(A[1] + B[1])
    assert unpack(archive, depth=1, members=2, size=size).members == [A, B]
    assert refusal(archive, depth=0) == "nested_too_deep"
    assert refusal(archive, members=1) == "too_many_members"
    assert refusal(archive, size=size - 1) == "unpacks_too_large"
    assert refusal(zipped(A, *((f"._{number}", b"") for number in range(99)))) == "too_many_members"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (zipped(), "empty_file"),
        (zipped(("folder/", b""), (".DS_Store", b"x")), "empty_file"),
        (zipped(A, B)[:-30], "damaged_file"),
        (zipped(("[Content_Types].xml", b""), ("word/media/image1.png", b"x")), "not_a_document"),
        (zipped(("mimetype", b"application/vnd.oasis.opendocument.text"), A), "not_a_document"),
        (b"Subject: a note\nCall the broker", "not_a_document"),
    ],
    ids=["empty", "only clutter", "cut short", "Word", "LibreOffice", "text"],
)
def test_what_is_no_archive_of_documents_is_refused(refusal, data, reason):
    assert refusal(data) == reason


def test_a_portfolio_gives_its_documents_and_not_its_placeholder(unpack, refusal):
    found = unpack(portfolio(A, ("a.pdf", B[1])))
    assert (found.members, found.skipped) == ([A, ("a.pdf", B[1])], [("portfolio cover.pdf", "portfolio_cover")])
    assert unpack(portfolio(A, cover="")).members == [A]
    assert refusal(portfolio(A, B), members=1) == "too_many_members"


@pytest.mark.parametrize(
    "cover", ["Packing list", "Invoice from Adobe Freight", "Acrobat licences, AWB 7946 2763 9561"]
)
def test_a_cover_that_may_be_paperwork_is_a_member(unpack, cover):
    first, (name, content) = unpack(portfolio(A, cover=cover)).members
    with pymupdf.open(stream=content) as document:
        assert (document[0].get_text().strip(), document.embfile_count()) == (cover, 0)
    assert (first, name) == (A, "portfolio cover.pdf")
