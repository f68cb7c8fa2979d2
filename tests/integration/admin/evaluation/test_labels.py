"""Labels as people save them."""

from io import BytesIO

import pytest
from openpyxl import Workbook

from awbflow.domain.errors import Refused
from awbflow.domain.formats import named
from awbflow_admin.evaluation.labels import Label, read, read_folder
from devstack.samples import awb

ONE, FORMATS = awb(1), named(["fedex"])
CLEAN = f"file,slice,accepted\nä 1.pdf,fax,{ONE}\nb.pdf,fax,needs_review|{ONE}\n"
EXPECTED = [Label("ä 1.pdf", "fax", (ONE,)), Label("b.pdf", "fax", ("needs_review", ONE))]


def workbook():
    book, saved = Workbook(), BytesIO()
    for row in ["Accepted", "File", "Slice"], [int(ONE), "ä 1.pdf", "fax"], [f"needs_review|{ONE}", "b.pdf", "fax"]:
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


SAVED = {
    "clean": CLEAN.encode(),
    "semicolons": CLEAN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
    "tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "latin": CLEAN.encode("cp1252"),
    "decomposed": CLEAN.replace("ä", "a\u0308").encode(),
    "pasted": CLEAN.replace(" ", "\xa0").encode(),
    "titled": f"Our labels; March\n\n{CLEAN},,\n\n".encode(),
    "typed": f"FILE, Slice, Accepted\nä 1.pdf,fax,{ONE[:4]} {ONE[4:]}\nb.pdf ,Fax,Needs review | {ONE}".encode(),
    "joined twice": (CLEAN * 2).encode(),
    "workbook": workbook(),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_labels(form):
    assert list(read(SAVED[form], FORMATS).values()) == [[one] for one in EXPECTED]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no header"),
        (CLEAN.replace("slice", "kind"), "no header with the columns file, slice and accepted"),
        ("file,slice,accepted\n", "no rows"),
        ("file,slice,accepted,Accepted\n", "two columns called accepted"),
        (CLEAN + "c.pdf,fax,7.94628E+11", "row 4 .* lost digits"),
        (CLEAN + "c.pdf,fax,794628000000", "row 4 .* lost digits"),
        (CLEAN + "c.pdf,fax,matched", "row 4 accepts 'matched'"),
        (CLEAN + "c.pdf", "row 4 accepts ''"),
        (CLEAN + f",fax,{ONE}", "row 4 names no file"),
        (CLEAN + "b.pdf,fax,quarantined", "row 4 labels 'b.pdf' again"),
    ],
)
def test_what_cannot_be_trusted_is_refused_with_its_cause(text, words):
    with pytest.raises(Refused, match=words):
        read(text.encode(), FORMATS)


def test_labels_and_files_must_pair_off(tmp_path):
    (inner := tmp_path / "identify" / "march").mkdir(parents=True)
    for path in inner / "a.pdf", inner / "b.pdf", inner / ".DS_Store", tmp_path / "outside.pdf":
        path.touch()

    def labelled(*names):
        (tmp_path / "identify.csv").write_text(
            "\n".join(["file,slice,accepted", *(f"{name},,{ONE}" for name in names)])
        )
        return list(read_folder(tmp_path, FORMATS))

    assert labelled("march/b.pdf", "march\\a.pdf") == [inner / "b.pdf", inner / "a.pdf"]
    with pytest.raises(Refused, match=r"no row for 'march/b\.pdf'"):
        labelled("march/a.pdf")
    with pytest.raises(Refused, match="not in identify/"):
        labelled("march/a.pdf", "march/b.pdf", "../outside.pdf")
    (inner / "a.pdf ").touch()
    with pytest.raises(Refused, match="Two files"):
        labelled("march/a.pdf", "march/b.pdf")
