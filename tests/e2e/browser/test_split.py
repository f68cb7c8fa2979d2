"""The split screen in a real browser."""

import re

import pymupdf
import pytest
from playwright.sync_api import expect

from awbflow.batches import print_queue
from awbflow.db import tables
from awbflow.domain.decisions import Disposition, Document
from awbflow.domain.formats import grouped
from awbflow.domain.outcomes import Reason
from awbflow.domain.ties import Tie, TieKind
from devstack.samples import awb
from tests.support.basics import eventually, receive, result, rows
from tests.support.browser import assert_accessible
from tests.support.console import YYZ
from tests.support.review_screen import OTHER, UNLISTED, answer, at, cut, filed, holder, look, press, stack
from tests.support.stages import set_list
from tests.support.stepwise import AWB

SMALL = {"width": 1280, "height": 620}
GROUPS = """(groups) => groups.map((group) => [
  group.querySelector(".awb, h2 span:not(.badge)").textContent.replaceAll(" ", ""),
  ...[...group.querySelectorAll(".pages")].map((pages) => [...pages.querySelectorAll(".thumbnail")].map((one) => one.textContent).join()),
].join(" "))"""  # noqa: E501
OUT_OF_VIEW = """() => [document.body, ...document.querySelectorAll("#strip, #split-tools *, .tools *, .actions *")]
  .filter((one) => one.checkVisibility())
  .filter((one) => one.getBoundingClientRect().right > innerWidth || one.getBoundingClientRect().bottom > innerHeight)
  .map((one) => one.outerHTML.slice(0, 80))"""


def opened(windows, case):
    page = windows.open("reviewer", "ana")
    page.set_viewport_size(SMALL)
    page.goto(at(case))
    look(page, case)
    return page


def strip(page):
    """Each group's heading, with the pages of each of its documents."""
    return page.locator(".group").evaluate_all(GROUPS)


def thumbnail(page, number):
    return page.locator(f'.thumbnail[data-page="{number}"]')


def test_a_stacks_open_pages_are_settled_by_keyboard_and_only_they_are_printed(windows, embedded, pipeline, tmp_path):
    def batch(number):
        """The marks of its sheets, once all that waits is in it."""

        def delivered():
            with embedded.database.transaction() as db:
                print_queue.flush(db)
            return list((tmp_path / "out" / "yyz").rglob(f"PRINT_STACK_BATCH_00{number}.pdf"))

        eventually(lambda: (its := result(embedded, case).filings) and all(one.screening for one in its))
        return re.findall(r"Sheet (\d+-\d+)", "".join(one.get_text() for one in pymupdf.open(eventually(delivered)[0])))

    set_list(embedded, AWB, OTHER)
    case = receive(embedded, stack(), "stack.pdf")
    eventually(lambda: len(rows(embedded, tables.batch_parts)) == 2)
    assert sorted(batch(1)) == ["0-1", "2-1", "2-2"]
    page = opened(windows, case)
    assert strip(page) == ["Open 3,4 7", f"{AWB} 1", f"{OTHER} 5,6", "Blank 2"]
    expect(page.locator("#strip")).to_contain_text("Page 5 shows the AWB")
    assert_accessible(page)

    press(page, "End", "ArrowLeft", "d", "l")
    expect(page.locator("#printing")).to_contain_text("To reprint: page 5, as a correction")
    expect(page.locator("#printing")).to_contain_text("To pull: page 6")
    press(page, "z", "ArrowLeft", "j", "j", "ArrowDown")
    expect(page.locator("#accept")).to_contain_text(f"Put pages 3\u20134 under {grouped(OTHER)}")  # last looked at
    look(page, case)
    press(page, "Enter")
    expect(page.get_by_role("heading", name="Invoice, page 7", level=2)).to_be_visible()
    press(page, "k")
    expect(page.locator("#printing p")).to_have_text(
        [f"To print: pages 3\u20134 under {grouped(OTHER)}", "Not to print: page 7"]
    )
    assert_accessible(page)
    look(page, case)
    assert result(embedded, case).open_pages == [3, 4, 7]
    press(page, "Enter")
    expect(page.get_by_role("status")).to_contain_text(f"Filed under {grouped(OTHER)}, with page 7 kept unprinted.")
    assert filed(embedded, case) == [(AWB, [1]), (OTHER, [3, 4, 5, 6])]
    assert batch(2) == ["5-1", "5-2"]
    assert not list((tmp_path / "out" / "yyz").glob("CORRECTIONS/*"))
    assert page.evaluate("localStorage.length") == 0


def test_pages_documents_and_boundaries_are_dragged(windows, small_station):
    ports, case = small_station.ports, small_station.take(stack())
    page = opened(windows, case)
    page.locator('.document[data-first="5"] .boundary').first.drag_to(thumbnail(page, 4))
    assert strip(page)[:3] == ["Open 3 7", f"{AWB} 1", f"{OTHER} 4,5,6"]
    thumbnail(page, 3).drag_to(page.locator('.document[data-first="1"] h3'))
    thumbnail(page, 2).drag_to(page.get_by_role("heading", name=grouped(AWB)))
    page.locator('.document[data-first="7"] h3').drag_to(page.get_by_role("button", name="Leave out"))
    assert strip(page) == [f"{AWB} 1,3 2", f"{OTHER} 4,5,6", "Leftout 7"]
    page.get_by_role("button", name="Undo").click()
    page.get_by_label("Type a number").fill(UNLISTED)
    expect(page.locator("#checked")).to_contain_text("Not listed")
    thumbnail(page, 7).drag_to(page.get_by_label("Type a number"))
    look(page, case)
    page.locator("#accept").click()
    answer(page, "the broker rang")
    expect(page.get_by_role("status")).to_contain_text("Split between 3 shipments.")
    assert filed(ports, case) == [(AWB, [1, 2, 3]), (OTHER, [4, 5, 6]), (UNLISTED, [7])]


def test_a_half_made_split_outlasts_a_note_a_question_parking_and_another_decision(windows, small_station):
    ports, case = small_station.ports, small_station.take(stack())
    page = opened(windows, case)
    press(page, "ArrowRight", "c", "l", "y")
    made = ["Open 3", f"{AWB} 1", f"{OTHER} 5,6", f"{UNLISTED} 7", "Leftout 4", "Blank 2"]
    assert strip(page) == made

    press(page, "n")
    answer(page, "rang the broker")
    expect(page.get_by_role("list", name="Notes")).to_contain_text("rang the broker")
    expect(thumbnail(page, 3).locator("canvas")).not_to_have_attribute("width", "0")
    look(page, case)
    press(page, "Control+Enter")
    expect(page.get_by_role("dialog")).to_contain_text("needs a reason")
    press(page, "Escape", "p")
    answer(page, "until they ring back")
    expect(page.get_by_role("status")).to_contain_text("Parked")
    page.goto(at(case))
    look(page, case)
    assert strip(page) == made

    page.goto("/console/review")
    eventually(lambda: page.wait_for_timeout(50) or holder(ports, case) is None)
    small_station.decide(case, {OTHER: [7]})
    page.goto(at(case))
    look(page, case)
    assert strip(page) == ["Open 3", f"{AWB} 1", f"{OTHER} 5,6 7", "Leftout 4", "Blank 2"]
    press(page, "Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("with page 4 left out, leaving 1 page open.")
    assert (result(ports, case).open_pages, result(ports, case).left_out_pages) == ([3], [4])


def test_a_blank_is_released_from_its_files_page_and_a_page_goes_twice_only_when_asked(windows, small_station):
    ports, case = small_station.ports, small_station.take(stack())
    small_station.decide(case, {OTHER: [3, 4, 7]})
    page = windows.open("reviewer")
    page.goto(f"{YYZ}/submissions/{case}")
    assert_accessible(page)
    page.get_by_role("link", name="2", exact=True).click()
    look(page, case)
    press(page, "u", "ArrowRight", "d", "ArrowDown")
    look(page, case)
    press(page, "Shift+Enter")
    expect(page.locator("#printing")).to_have_text("To print: pages 2\u20133 under " + grouped(AWB))
    look(page, case)
    press(page, "Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Page 3 would be printed 2 times")
    press(page, "Space", "Enter")
    expect(page.get_by_role("status")).to_contain_text("Split between 2 shipments.")
    assert filed(ports, case) == [(AWB, [1, 2, 3]), (OTHER, [3, 4, 5, 6, 7])]


def test_a_proposal_that_no_page_shows_takes_one_key_and_an_erased_page_stays_erased(windows, embedded):
    set_list(embedded, AWB)
    tie = Tie(TieKind.LIST_REFERENCE, column="<b>Invoice")
    proposed = Document((2,), Disposition.OPEN, awb=AWB, tie=tie, reason=Reason.NOT_AUTOMATED)
    page = opened(windows, case := cut(embedded, Document((1,), Disposition.ERASED), proposed))
    expect(page.get_by_role("radio", name='has its reference under "<b>Invoice"')).to_be_checked()
    expect(page.locator("#accept")).to_contain_text(f"File page 2 under {grouped(AWB)}")
    press(page, "d", "Home", "u", "l", "Shift+End", "k")
    assert strip(page) == ["Keptunprinted 2", "Erased 1"]
    press(page, "z", "y")
    look(page, case)
    press(page, "Enter")
    expect(page.get_by_role("status")).to_contain_text("Filed under")
    assert filed(embedded, case) == [(AWB, [2])]


@pytest.mark.parametrize("count", [3, 500])
def test_it_fits_a_small_screen_and_draws_only_the_thumbnails_in_view(windows, embedded, count):
    documents = [Document((number,), Disposition.FILED, awb=awb(number // 3)) for number in range(1, count - 1)]
    documents += [Document((number,), Disposition.OPEN, reason=Reason.NO_TIE) for number in (count - 1, count)]
    page = opened(windows, cut(embedded, *documents))
    press(page, "l", "Home", "k", "j")
    expect(page.locator("#send")).to_be_visible()
    expect(thumbnail(page, count).locator("canvas")).not_to_have_attribute("width", "0")
    expect(thumbnail(page, count)).to_be_in_viewport()
    assert page.evaluate(OUT_OF_VIEW) == []
    assert page.evaluate("document.documentElement.scrollHeight") == SMALL["height"]
    assert page.locator('.thumbnail canvas:not([width="0"])').count() <= 30
