"""Which files come out of a PDF, and which of them are left out as being for programs."""

from contextlib import closing
from io import BytesIO

import pytest

from awbflow.domain.containers import UnpackBudget
from awbflow.domain.limits import Limits
from awbflow_render.containers.unpacker import Unpacker, members_of
from tests.support.pdf_drawing import document

LIMITS = Limits(file_bytes=100_000, members=4)
PDF = document("Certificate").tobytes()
FACTUR_X = b'<?xml version="1.0"?><rsm:CrossIndustryInvoice xmlns:rsm="urn:un:unece:uncefact"/>'
WORKBOOK = b'<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"/>'


@pytest.fixture(scope="module")
def unpack():
    def attachments(pdf):
        source = BytesIO(pdf if isinstance(pdf, bytes) else pdf.tobytes())
        contents = unpacker.unpack_attachments(source, UnpackBudget.within(LIMITS), packed := BytesIO())
        taken = [(one.name, one.page, one.refusal or file.read()) for one, file in members_of(contents, packed)]
        return taken, [(one.name, one.why) for one in contents.skipped]

    with closing(Unpacker(LIMITS)) as unpacker:
        yield attachments


def specified(pdf, name, content, relationship="Unspecified"):
    """Adds a file, which nothing lists yet, and returns the reference to it."""
    stream, file = pdf.get_new_xref(), pdf.get_new_xref()
    pdf.update_object(stream, "<</Type/EmbeddedFile>>")
    pdf.update_stream(stream, content)
    pdf.update_object(file, f"<</F({name})/EF<</F {stream} 0 R>>/AFRelationship/{relationship}>>")
    return f"{file} 0 R"


def associated(*files):
    pdf = document("Invoice")
    pdf.xref_set_key(pdf.pdf_catalog(), "AF", f"[{' '.join(specified(pdf, *one) for one in files)}]")
    return pdf


def test_each_file_comes_out_once_wherever_it_is_listed(unpack):
    pdf = document("One", "Two")
    general, pinned, of_page = (specified(pdf, f"{name}.pdf", PDF + name.encode()) for name in "abc")
    pdf.xref_set_key(pdf.pdf_catalog(), "Names", f"<</EmbeddedFiles<</Kids[<</Names[(a){general}(b){pinned}]>>]>>>>")
    pdf.xref_set_key(pdf.pdf_catalog(), "AF", f"[{general} <</F(elsewhere.pdf)>>]")
    pdf.xref_set_key(pdf[0].xref, "AF", f"[{of_page}]")
    pdf.xref_set_key(pdf[1].xref, "Annots", f"[<</Subtype/FileAttachment/Rect[0 0 9 9]/FS {pinned}>>]")
    assert unpack(pdf) == ([("a.pdf", None, PDF + b"a"), ("c.pdf", 1, PDF + b"c"), ("b.pdf", 2, PDF + b"b")], [])


@pytest.mark.parametrize(
    ("name", "content", "relationship", "why"),
    [
        ("factur-x.xml", FACTUR_X, "Alternative", "machine_data"),
        ("RE-2041.xml", FACTUR_X, "Unspecified", "machine_data"),
        ("figures.json", b"{}", "Data", "machine_data"),
        ("Press Quality.joboptions", b"<< >> setdistillerparams", "Unspecified", "machine_data"),
        ("invoice.p7s", b"0\x82", "Unspecified", "machine_data"),
        ("Original.odt", b"PK\x03\x04", "Source", "source_file"),
        ("packing list.odt", b"PK\x03\x04", "Supplement", None),
        ("packing list.xml", WORKBOOK, "Data", None),
        ("scan.pdf", PDF, "Source", None),
        ("factur-x.xml", PDF, "Data", None),
    ],
)
def test_only_what_is_for_programs_is_left_out(unpack, name, content, relationship, why):
    wanted = ([], [(name, why)]) if why else ([(name, None, content)], [])
    assert unpack(associated((name, content, relationship))) == wanted


def test_a_hybrid_pdfs_source_is_listed_though_only_its_trailer_names_it(unpack):
    pdf = document("Invoice")
    specified(pdf, "", b"PK\x03\x04")
    named = f"/AdditionalStreams[/application#2Fodt {pdf.xref_length() - 2} 0 R]/Root"
    assert unpack(pdf.tobytes().replace(b"/Root", named.encode())) == ([], [("source document", "source_file")])


def test_a_writer_that_calls_everything_the_source_is_not_believed(unpack):
    pdf = associated(("packing list.xlsx", b"PK\x03\x04", "Source"))
    pdf.set_metadata({"producer": "TCPDF 6.6.2"})
    assert unpack(pdf)[1] == []


def test_each_file_is_refused_by_itself_and_too_many_together(unpack):
    pdf = associated(("bomb.pdf", bytes(200_000)), ("a.pdf", PDF))
    pdf.xref_set_key(pdf.pdf_catalog(), "Names", "<</EmbeddedFiles<</Names[(x)<</F(lost.pdf)>>]>>>>")
    assert unpack(pdf)[0] == [
        ("a.pdf", None, PDF),
        ("lost.pdf", None, "damaged_file"),
        ("bomb.pdf", None, "file_too_large"),
    ]
    many = associated(*((f"{number}.pdf", PDF) for number in range(5)))
    assert unpack(many)[0] == [("attachments", None, "too_many_members")]
