# ruff: noqa: RUF001
"""A mail's text and pasted pictures as pages, through the sandbox."""

import base64
import struct
from io import BytesIO

import compressed_rtf
import msgforge
import pymupdf
import pytest
from PIL import Image

from tests.support.containers import winmail
from tests.support.mail_texts import GOODS, INSTRUCTION, logo, mail, pictures_in, table, text_of

PDF = ("a.pdf", b"%PDF-first")
TEXT = "mail text.pdf"
RTF = (
    rb"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0\fcharset0 Calibri;}{\f1\fcharset204 Calibri;}}{\*\generator Riched20;}"
    rb"\f0 Geb\'fchr {\f1 \'c4\'e0} \u20320?\u22909? <b>{\v hidden}\par"
    rb"\trowd\intbl Seed\cell 25\cell\row\trowd\intbl Bulbs\cell 40\cell\row\pard End\par}"
)


def printed(found):
    return dict(found.members)[TEXT]


def as_eml(html):
    return mail(html, PDF).as_bytes()


def as_msg(html):
    """With its HTML wrapped in RTF, as Outlook keeps it."""
    saved = msgforge.Message("Documents", html_body=html, sender=("ana@shipper.example", "Ana"), sent=True)
    saved.attach_bytes(*PDF)
    return saved.as_bytes()


def as_winmail(html):
    return winmail(PDF, properties=[(0x1013, html.encode())])


@pytest.mark.parametrize("save", [as_eml, as_msg, as_winmail])
def test_what_says_more_is_printed_and_a_covering_note_is_only_shown(unpack, save):
    found = unpack(save(f'<p>{INSTRUCTION} &lt;b&gt; é</p><p style="display:none">unseen</p>'))
    assert [(one.name, one.is_mail_text) for one in found.contents.members] == [("a.pdf", False), (TEXT, True)]
    assert text_of(printed(found)).endswith(f"Subject: Documents {INSTRUCTION} <b> é")

    found = unpack(save("<p>Attached.</p>"))
    assert (found.members, found.skipped) == ([PDF], [("mail text", "routine_text")])
    assert [(one.text, one.left_out) for one in found.contents.mails] == [("Attached.", "routine_text")]


def test_the_same_mail_gives_the_same_small_file_in_any_script(unpack):
    data = mail("价值有误\nСтоимость неверна\n값\nالقيمة", PDF).as_bytes()
    first, again = printed(unpack(data)), printed(unpack(data))
    assert first == again
    assert len(first) < 150_000
    assert text_of(first).startswith("From: Ana <ana@shipper.example> To: docs@example.com Date: Mon, 07 Dec 2026")
    assert "价值有误 Стоимость неверна 값" in text_of(first)


def test_a_body_in_rich_text_alone_keeps_its_letters_and_its_table(unpack):
    packed = compressed_rtf.compress(RTF)
    found = unpack(winmail(PDF, properties=[(0x1009, packed)]))
    assert found.contents.mails[0].text == "Gebühr Да 你好 <b>\n\nSeed\t25\nBulbs\t40\n\nEnd"
    broken = packed[:12] + struct.pack("<I", 1) + packed[16:]
    assert unpack(winmail(PDF, properties=[(0x1009, broken), (0x1000, "Seed")])).contents.mails[0].text == "Seed"


def test_a_winmails_text_is_printed_once_under_its_mails_headers(unpack):
    wrapped = mail(INSTRUCTION, ("winmail.dat", as_winmail(f"<p>{INSTRUCTION}</p>")))
    text = text_of(printed(unpack(wrapped.as_bytes())))
    assert text.startswith("From: Ana")
    assert text.count(INSTRUCTION) == 1


@pytest.mark.parametrize(("columns", "words"), [(3, 1), (16, 1), (8, 170)])
def test_no_cell_of_a_wide_or_tall_table_runs_off_the_page(unpack, columns, words):
    cells = [[f"{'goods ' * words}row{row}column{column}" for column in range(columns)] for row in range(3)]
    html = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in cells)
    with pymupdf.open(stream=printed(unpack(as_eml(f"<table>{html}</table>")))) as document:
        at = {word[4]: word[0] for page in document for word in page.get_text("words")}
    assert {cell.split()[-1] for row in cells for cell in row} <= at.keys()
    assert at["row0column1"] > at["row1column0"]
    assert words > 1 or at["row0column1"] == at["row2column1"]


def test_text_that_follows_an_attachment_is_part_of_the_body(unpack):
    assert INSTRUCTION in text_of(printed(unpack(mail("Hi,", PDF, ("ATT00001.txt", INSTRUCTION.encode())).as_bytes())))


def test_a_long_thread_is_cut_short_and_says_so_unless_the_sender_points_to_it(unpack):
    thread = "\n".join(f"> line {number}" for number in range(200))
    cut, whole = (
        text_of(printed(unpack(mail(f"{words}\n\n{thread}", PDF, subject="RE: Documents").as_bytes())))
        for words in (INSTRUCTION, "Answers below.")
    )
    assert "line 199" not in cut
    assert "thread is not printed" in cut
    assert "line 199" in whole


@pytest.mark.parametrize(
    ("choice", "body", "left_out"), [("always", "Attached.", None), ("never", INSTRUCTION, "never_printed")]
)
def test_a_site_may_choose_but_a_mail_with_nothing_attached_is_a_document(unpack, choice, body, left_out):
    found = unpack(mail(body, PDF).as_bytes(), choice)
    assert (TEXT in dict(found.members), found.contents.mails[0].left_out) == (not left_out, left_out)
    assert body in text_of(printed(unpack(mail(body).as_bytes(), choice)))


@pytest.mark.parametrize(
    "headers",
    [{"Auto_Submitted": "auto-replied"}, {"subject": "Automatic reply: AWB"}, {"sender": "MAILER-DAEMON@example.com"}],
)
def test_an_automatic_reply_is_not_printed_and_opens_no_case(unpack, headers):
    found = unpack(mail("I am away until Monday.", **headers).as_bytes())
    assert (found.members, found.skipped) == ([], [("mail text", "automatic_reply")])
    assert found.contents.outcome.status == "expanded"
    assert printed(unpack(mail(INSTRUCTION, Auto_Submitted="auto-generated").as_bytes()))


@pytest.mark.parametrize(
    "body",
    [
        "<img src=cid:0>",
        "<p>Attached.</p><img src=cid:0><p>Regards</p><p>Ana</p>",
        "<p>Attached.</p><p>Regards</p><p>Ana</p><img src=cid:0>",
        "<p>Attached.</p>",
    ],
)
def test_a_pasted_table_is_printed_wherever_it_stands(unpack, body):
    for picture in table(), table(ground="#202020", ink="white", rules="#606060", kind="WEBP"):
        assert pictures_in(printed(unpack(mail(body, PDF, pictures=[picture]).as_bytes()))) == [(1800, 219)]


def test_a_picture_is_printed_in_its_place_or_by_itself_where_no_text_is(unpack):
    row = table(GOODS[1:2], rules=None)
    data = as_eml(f'<p>Before</p><img src="data:image/png;base64,{base64.b64encode(row).decode()}"><p>After</p>')
    with pymupdf.open(stream=printed(unpack(data))) as document:
        (before,), (after,) = (document[0].search_for(one) for one in ("Before", "After"))
        assert before.y0 < document[0].get_image_info()[0]["bbox"][1] < after.y0
    assert unpack(data, "never").members == [PDF, ("attachment.png", row)]


@pytest.mark.parametrize("rows", [[("Seed", "25", "900")], [("Declare USD 30,230 please",)]])
def test_one_row_or_a_short_note_under_the_signature_is_no_logo(unpack, rows):
    body = "<p>Attached.</p><p>Regards</p><p>Ana</p><img src=cid:0>"
    assert pictures_in(printed(unpack(mail(body, PDF, pictures=[table(rows, rules=None)]).as_bytes())))


@pytest.mark.parametrize(
    ("size", "points", "pieces"), [((400, 80), 300, 1), ((1900, 200), 680, 1), ((280, 1500), 210, 3)]
)
def test_a_pasted_picture_of_any_shape_is_printed_large_and_on_a_light_ground(unpack, size, points, pieces):
    Image.new("RGB", size, "#202020").save(file := BytesIO(), "PNG")
    data = mail("<p>These too:</p><img src=cid:0>", PDF, pictures=[file.getvalue()]).as_bytes()
    with pymupdf.open(stream=printed(unpack(data))) as document:
        boxes = [pymupdf.Rect(one["bbox"]) for page in document for one in page.get_image_info()]
        assert [round(one.width) for one in boxes] == [points] * pieces
        assert min(document[0].get_pixmap(clip=boxes[0]).samples) > 200


def test_logos_banners_and_icons_are_not_printed_and_are_no_members(unpack):
    banner = logo(1200, 320, ground="#0a3d91", ink="white", words="Visit us")
    pictures = [logo(), logo(32, 32), logo(600, 120, ground="#0a3d91", ink="white"), banner, logo(600, 600)]
    rest = "<img src=cid:1><img src=cid:2><img src=cid:3><img src=cid:4 width=90><img src=https://example.com/a.png>"
    for body, members in ("Attached.", ["a.pdf"]), (INSTRUCTION, ["a.pdf", TEXT]):
        found = unpack(mail(f"<img src=cid:0><p>{body}</p><p>Regards</p>{rest}", PDF, pictures=pictures).as_bytes())
        assert [name for name, _ in found.members] == members
        assert [why for _, why in found.skipped].count("signature_logo") == len(pictures)
    assert pictures_in(printed(found)) == []


def test_a_picture_that_is_only_linked_is_not_fetched_but_leaves_a_note(unpack):
    found = unpack(as_eml('<p>Attached.</p><img src="https://example.com/goods.png"><p>Regards</p>'))
    assert "a picture that did not come with the mail" in text_of(printed(found))


def test_a_pasted_picture_that_is_cut_short_is_a_member_and_gets_its_own_reason(unpack):
    data = mail("<p>Attached.</p><img src=cid:0><p>Regards</p>", PDF, pictures=[table()[:200]]).as_bytes()
    assert [name for name, _ in unpack(data).members] == ["image001.png", "a.pdf"]


def test_a_bounce_prints_no_text_of_its_own(unpack):
    bounce = mail("Delivery has failed.", sender="MAILER-DAEMON@example.com")
    bounce.add_attachment(mail("Attached.", PDF))
    assert unpack(bounce.as_bytes()).members == [PDF]
