# ruff: noqa: RUF001
"""Which mails say more than a greeting, a pointer to the attachments, a signature and the quoted thread."""

import pytest
from hypothesis import given, settings, strategies as st

from awbflow_render.containers.body import printout, rtf_body
from awbflow_render.containers.body.words import Words
from awbflow_render.containers.message import Message, lines_of
from tests.support.mail_texts import INSTRUCTION

SIGNATURE = (
    "Kind regards,\n\nAna Silva\nExport Coordinator | Nordhavn Seeds A/S\nHavnegade 12, 1058 Copenhagen\n"
    "T: +45 33 12 34 56\nana@shipper.example | www.shipper.example\n"
)
DISCLAIMER = (
    "\nThis e-mail is confidential and intended only for the addressee. If you have received it in\n"
    "error, please notify the sender and delete it.\n"
)
WROTE = "On Mon, 4 Jan 2027 at 09:00, Bo <bo@example.com> wrote:"
HEADERS = "From: Bo <bo@example.com>\nSent: Monday, January 4, 2027 9:00 AM\nTo: Ana\nSubject: Papers\n\n"
ROUTINE = [
    "",
    "Attached.",
    "Hi Bo, please find attached the commercial invoice and\npacking list for AWB 7946 2763 9561.\n\nThanks,\nAna",
    f"Dear Sir or Madam,\n\nI hope you are well. Enclosed are the documents as requested.\n\n{SIGNATURE}{DISCLAIMER}",
    "Hello,\n\nThanks. Attached is the invoice for our next shipment, AWB 770122455905.\n\nKind regards\nExport desk",
    "Papers for today's shipment attached.\n\nSent from my iPhone",
    "Invoice no. CI-2291 attached. Let me know if you have any questions.\n\nAna Silva\n+45 33 12 34 56",
    "CAUTION: This email originated from outside the organization. Do not click links.\n\nPFA.\n-- \nAna",
    "Sehr geehrte Damen und Herren,\n\nanbei erhalten Sie die Rechnung.\n\nMit freundlichen Grüßen\ni.A. Jan Voß",
    "Bonjour,\n\nVeuillez trouver ci-joint la facture.\n\nCordialement,\nLéa Roux\nService export",
    "Buenos días,\nAdjunto la factura comercial.\nSaludos,\nInés",
    "Buongiorno,\nin allegato la fattura.\nCordiali saluti",
    "Bom dia,\nSegue em anexo a fatura.\nAtenciosamente,\nRui",
    "Beste Bo,\nIn de bijlage de factuur.\nMet vriendelijke groet,\nJan de Vries",
    "Dzień dobry,\nw załączeniu przesyłam fakturę.\nPozdrawiam",
    "Merhaba,\nFatura ektedir.\nSaygılarımla",
    "Добрый день!\nДокументы во вложении.\nС уважением,\nИван Петров",
    "您好，\n请查收附件发票。\n谢谢！\n王明",
    "お世話になっております。\nインボイスを添付いたします。\nよろしくお願いいたします。",
    "안녕하세요.\n인보이스 첨부드립니다.\n감사합니다.",
    "PFA the shipping documents. Kindly confirm receipt.\n\nRegards,\nRavi Kumar\nO: (937) 555-0142",
    "Invoice 9001 dated 04.01.2027 attached.\n\nThis is an automatically generated email. Please do not reply.",
    "CAUTION: This email originated from outside. Do not click links.\nHello,\nSee attached.",
    "Ci-joint la facture.\nJe reste à votre disposition.\n\nCordialement,\nLéa\n\nROUX FRERES SARL",
    'This E-mail was sent from "RNP0026" (MP C3004).\n\nScan Date: 01.04.2027 09:12\nQueries to: it@shipper.example',
    "Here you go\n\nSent from my Verizon, Samsung Galaxy smartphone",
]
MORE = [
    INSTRUCTION,
    "No invoice attached.",
    "Is the invoice attached?",
    "Please find the corrected invoice attached.",
    "Please send the invoice.",
    "Hi Bo, hold this one.\n\nAna",
    "Hello Please Hold",
    "Invoice attached, 30,230.00",
    "Thanks.\nThe goods are samples.",
    "Attached. The original follows by courier.",
    "Anbei die Rechnung. Der Wert ist falsch.",
    "Csatolva a számla.",
    "附件发票金额有误。",
    "القيمة خاطئة",
    ">30 kg goes by road",
    "This shipment is confidential. The consignee pays.",
    "Prices are confidential, so delete page 2 before you distribute it.",
    "Hi,\n\nLeave With Neighbour\n\nAna Silva\n+45 33 12 34 56",
    *(f"Attached.\n\nThanks\nAna\n\n{under}" for under in ("LEAVE AT DOOR", "Broker: Livingston", "Incoterms DDP")),
    *(
        f"Attached.\n\n{SIGNATURE}\n{under}"
        for under in ("P.S. Broker: Livingston", "KEEP FROZEN", "Tomato Seed 25", "Ware kühl lagern", "请勿堆叠")
    ),
]


def says_more(body, subject="Documents"):
    lines = lines_of(body.encode(), None, is_html=body.startswith("<"))
    return Words(Message(subject, "Ana Silva <ana@shipper.example>", body=lines)).say_more()


@pytest.mark.parametrize("body", ROUTINE)
def test_a_covering_note_is_routine_above_any_thread(body):
    assert not says_more(body)
    assert not says_more(f"{body}\n\n{WROTE}\n> {INSTRUCTION}", "RE: Documents")
    assert not body or not says_more(f"{body}\n\n________\n{HEADERS}{INSTRUCTION}", "AW: Documents")


@pytest.mark.parametrize("body", MORE)
def test_anything_else_says_more(body):
    assert says_more(body)


@settings(derandomize=True, max_examples=150)
@given(st.sampled_from(ROUTINE), st.sampled_from([INSTRUCTION, "the goods travel on ice", "Bitte kühlen."]), st.data())
def test_an_instruction_is_noticed_on_whichever_line_it_stands(body, instruction, data):
    lines = body.split("\n")
    lines.insert(data.draw(st.integers(0, len(lines))), instruction)
    assert says_more("\n".join(lines))


@pytest.mark.parametrize("thread", [f"{HEADERS}Hello", f"{WROTE}\n> Hello", "> Hello"])
@pytest.mark.parametrize(
    "last_words",
    [
        INSTRUCTION,
        "PS: on ice",
        "Pickup is on 04.01.2027",
        "Use the prices of 2026:",
        "From: Hamburg\nTo: Toronto",
        "Broker: bo@example.com",
        "--- Goods ---\nSeed: 25",
    ],
)
def test_the_last_words_above_a_thread_are_not_taken_for_its_headers(last_words, thread):
    assert says_more(f"Attached.\n\n{last_words}\n{thread}", "RE: Documents")


@pytest.mark.parametrize(
    "body",
    [
        f"{WROTE}\n> What is the value?\nUSD 12\n> Thanks",
        f"Hi,\n\n{WROTE}\n> What is it?\n\nSeed",
        f"{HEADERS}What is it? Seed",
        f"See my answers below.\n\n{HEADERS}What is it? Seed",
        f'<div class="gmail_quote"><div class="gmail_attr">{WROTE}</div><blockquote>What?</blockquote>Seed</div>',
        '<p>Hi,</p><div id="divRplyFwdMsg">From: Bo</div><p>What is it? <font color="red">Seed</font></p>',
        '<p>Attached.</p><blockquote style="margin:0 0 0 40px;border:none">Seed</blockquote>',
    ],
)
def test_answers_within_or_under_the_thread_are_the_senders_words(body):
    assert says_more(body, "RE: Documents")


@pytest.mark.parametrize(
    "forward",
    [
        f"FYI\n\n{HEADERS}{{}}",
        f"---------- Forwarded message ---------\n{HEADERS}{{}}",
        "Begin forwarded message:\n\n> From: Bo <bo@example.com>\n> Subject: Papers\n> Date: 4 January 2027\n>\n> {}",
        f"{HEADERS}FYI\n\n{HEADERS}{{}}",
    ],
)
def test_a_forward_is_judged_by_the_mail_that_it_forwards(forward):
    assert [says_more(forward.format(one), "Fwd: Papers") for one in ("Attached.", INSTRUCTION)] == [False, True]


@pytest.mark.parametrize(
    ("quoted", "may_be_answered"),
    [
        ("What is the country of origin? Vietnam", True),
        ("Please advise:<br>Weight - 12", True),
        ('Packing: <font color="#0070c0">wooden crate</font>', True),
        ("Could you send the invoice? Tomorrow", True),
        ("Could you send the invoice?", False),
        ('<font color="#1f497d">It has arrived.<br>Let me know if you have any questions.</font>', False),
    ],
)
def test_an_unmarked_thread_is_printed_if_an_answer_may_be_typed_into_it(quoted, may_be_answered):
    body = f"<p>Attached.</p><p>{HEADERS.replace('<bo@example.com>', '').replace(chr(10), '<br>')}{quoted}</p>"
    assert says_more(body, "RE: Papers") is may_be_answered


def test_a_replys_subject_counts_if_it_was_changed():
    body = f"Attached.\n\n{HEADERS.replace('Papers', 'Wrong value')}Hello"
    assert [says_more(body, one) for one in ("RE: Wrong value", "RE: Wrong value - HOLD")] == [False, True]


def test_a_subject_can_be_the_message():
    assert all(says_more("", one) for one in ("Deliver before noon", "Consignee changed to Beta", "收件人变更"))
    assert [says_more("", one) for one in (INSTRUCTION, f"RE: {INSTRUCTION}", "Invoice 4711")] == [True, False, False]


PIECES = [
    *("<table>", "<tr>", "<td colspan=0>", "</table>", "<blockquote>", '<div class="gmail_quote">', "<pre>", "<li>"),
    *("<style>a:b(,{color:x}</style>", '<p style="font-size:1.2.3px;color:rgb(999,0,0)">', "<img src=data:;base64,é>"),
    *("{", "}", "\\u-1?", "\\u55357?", "\\'ff", "\\cell ", "\\row ", "\\pict ", "\\bin-3 ", "\\ansicpg0 ", "\\*"),
    *("From: a@b.c", "Subject: x", WROTE, "-- Forwarded --", "\n", "\n> ", "Regards", "Hi", "\0", "\ufffc"),
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_words_before_any_broken_markup_are_judged_and_shown(rest):
    body = f"{INSTRUCTION} \n{rest}".encode()
    forms = (body, False), (body, True), (rtf_body.html_of(body).encode(), True)
    for message in (Message(body=lines_of(content, None, is_html=is_html)) for content, is_html in forms):
        assert (words := Words(message)).say_more()
        assert INSTRUCTION in printout.as_text(message, words, {}, None).text
