"""Containers through `run` and `identify`, which must agree."""

from devstack.samples import awb, invoice, locked
from tests.support.containers import eml, picture, portfolio, winmail, zipped
from tests.support.product import awbflow, lines, names, printed

ONE, TWO, THREE, FOUR = map(awb, range(1, 5))
MISTYPED = ONE[:-1] + str((int(ONE[-1]) + 1) % 10)


def test_every_member_gets_an_outcome_under_its_container(tmp_path):
    folder, out, awbs = tmp_path / "in", tmp_path / "out", tmp_path / "awbs.csv"
    awbs.write_text("\n".join([ONE, TWO, THREE, FOUR, MISTYPED]))
    bare = invoice(None, seed=9)
    inner = zipped(("day/deep.pdf", portfolio(("b.pdf", invoice(TWO, seed=2)))))
    arrivals = {
        "all.zip": zipped(("a.pdf", invoice(ONE, seed=1)), ("inner.zip", inner), ("locked.pdf", locked(bare))),
        "one.eml": eml(("c.pdf", invoice(None, seed=3)), ("image001.png", picture(90, 40)), subject=f"RE: AWB {THREE}"),
        "named.eml": eml((f"{FOUR}.pdf", invoice(None, seed=4)), subject=f"{ONE} and {FOUR}"),
        "none.eml": eml(("d.pdf", bare)),
        "several.eml": eml(("e.pdf", bare), (f"{ONE} {TWO}.pdf", bare), subject=f"{ONE}, {TWO}"),
        "mistyped.eml": eml(("f.pdf", bare), subject=f"AWB {MISTYPED}"),
        "contradicted.eml": eml(("g.pdf", invoice(TWO, seed=5)), subject=f"AWB {ONE}"),
        "empty.eml": eml(subject=f"AWB {ONE}"),
        "winmail.dat": winmail(("h.pdf", invoice(ONE, seed=6)), ("i.pdf", invoice(TWO, seed=7))),
    }
    folder.mkdir()
    for name, content in arrivals.items():
        (folder / name).write_bytes(content)
    expected = dict.fromkeys(arrivals, (None, "expanded", None)) | {
        "a.pdf": ("all.zip", "matched", ONE),
        "inner.zip": ("all.zip", "expanded", None),
        "deep.pdf": ("inner.zip", "expanded", None),
        "b.pdf": ("deep.pdf", "matched", TWO),
        "locked.pdf": ("all.zip", "quarantined", "password_protected"),
        "c.pdf": ("one.eml", "matched", THREE),
        f"{FOUR}.pdf": ("named.eml", "matched", FOUR),
        "d.pdf": ("none.eml", "needs_review", "no_number"),
        "e.pdf": ("several.eml", "needs_review", "several_ties"),
        f"{ONE} {TWO}.pdf": ("several.eml", "needs_review", "several_numbers"),
        "f.pdf": ("mistyped.eml", "needs_review", "no_number"),
        "g.pdf": ("contradicted.eml", "needs_review", "name_contradicted"),
        "empty.eml": (None, "expanded", None),
        "mail text.pdf": ("empty.eml", "matched", ONE),
        "h.pdf": ("winmail.dat", "matched", ONE),
        "i.pdf": ("winmail.dat", "matched", TWO),
    }

    def tree(results):
        files = {one["id"]: one["file"] for one in results}
        assert len(results) == len(expected)
        return {one["file"]: (files.get(one["parent"]), one["status"], one["awb"] or one["reason"]) for one in results}

    one_worker = {"AWBFLOW_WORKERS": "1"}
    assert tree(lines(awbflow("identify", folder, "--awbs", awbs, "--json", env=one_worker).stdout)) == expected
    awbflow("run", folder, "--awbs", awbs, "--out", out, env=one_worker)
    results = lines((out / "results.jsonl").read_text())
    assert tree(results) == expected
    assert [one["skipped"] for one in results if one["file"] == "one.eml"] == [
        [{"name": "image001.png", "why": "signature_logo"}, {"name": "mail text", "why": "routine_text"}]
    ]
    sheets = zip((ONE, TWO, THREE, FOUR, ONE, TWO), (1, 2, 3, 4, 6, 7), strict=True)
    assert printed(out) == {(number, f"{seed}-1"): 1 for number, seed in sheets} | {(ONE, "scan"): 1}
    assert {"locked.pdf", "g.pdf"} <= set(names(out / "NEEDS_REVIEW"))
