"""Review in a real browser, without the mouse."""

from playwright.sync_api import expect

from awbflow.batches import print_queue
from awbflow.db import tables
from awbflow.decisions import store as decisions
from awbflow.domain.decisions import Disposition, Document, Recommendation
from awbflow.domain.formats import grouped
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.shipment_list import AwbList
from awbflow.lists import store as lists
from devstack.samples import PASSWORD, awb, invoice, locked, waybill
from tests.support.basics import eventually, publish, receive, result, rows
from tests.support.browser import assert_accessible
from tests.support.review_screen import CALM_MS, answer, at, cut, filed, holder, look, press
from tests.support.stages import set_list
from tests.support.stepwise import AWB, joined

OTHER, THIRD, UNLISTED = awb(2), awb(3), awb(900)
HOSTILE = "=cmd|' C calc'!A0 <img src=x onerror=alert(1)> \"{{7 7}}\".pdf"
LEFTMOST_BLUE = """(canvas) => {
  const { width, height } = canvas, { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
  for (let x = 0; x < width; x++) for (let y = 0, at = 4 * x; y < height; y++, at += 4 * width) {
    if (data[at + 2] - data[at] > 100) return [x / width, y / height];
  }
}"""


def test_a_scanned_house_number_is_not_taken_for_shortcuts(windows, embedded):
    with embedded.database.transaction() as db:
        lists.replace(db, "yyz", AwbList({"SZX2701001"}, formats=("SZX#######",)))
    case = cut(embedded, Document((1,), Disposition.OPEN, reason=Reason.NO_NUMBER))
    page = windows.open("reviewer", "ana")
    page.goto(at(case))
    look(page, case)
    press(page, *"SZX-2701001")  # capitals without Shift, as with Caps Lock
    expect(page.locator("#checked")).to_have_text("Listed · a house number")
    press(page, "Enter")
    eventually(lambda: filed(embedded, case) == [("SZX2701001", [1])])


def test_a_shift_by_keyboard_ends_in_a_batch(windows, embedded, pipeline, tmp_path):
    def arrive(*file, **how):
        case = receive(embedded, *file, **how)
        eventually(lambda: result(embedded, case).status != "pending")
        return case

    set_list(embedded, AWB, OTHER, THIRD)
    publish(embedded, "automation.mode=suggest")
    second, nameless = arrive(invoice(OTHER), "second.pdf"), arrive(invoice(None, pages=2), HOSTILE)
    sealed, junk = arrive(locked(invoice(THIRD)), "locked.pdf"), arrive(b"plain words", "notes.txt")
    urgent = arrive(invoice(AWB), "urgent.pdf", urgent=True)
    waiting = tmp_path / "out" / "yyz" / "NEEDS_REVIEW"
    eventually(lambda: len(list(waiting.glob("[!.]*"))) == 5)

    page = windows.open("reviewer", "ana")
    page.goto("/console/review")
    expect(page.get_by_role("link", name=HOSTILE)).to_be_visible()
    assert_accessible(page)
    with page.expect_response(lambda one: f"{second}/pages/1" in one.url):  # before it is wanted
        press(page, "Enter")
    look(page, urgent)
    assert_accessible(page)

    # Enter held down, and then hammered, decides the case that was seen and no other.
    page.keyboard.down("Enter")
    for _ in range(8):
        page.wait_for_timeout(CALM_MS / 4)
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    expect(page.locator(f'#case[data-id="{second}"][data-ready]')).to_be_visible()
    page.evaluate("""() => {
      const hit = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
      for (const key of ["k", "Enter", "Enter", "Enter"]) hit(key);
    }""")
    expect(page.get_by_text("That came too soon")).to_be_visible()
    look(page, second)
    assert (filed(embedded, urgent), filed(embedded, second)) == ([(AWB, [1])], [])
    press(page, "Enter")

    look(page, nameless)
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    page.keyboard.type(AWB[:-1] + str((int(AWB[-1]) + 1) % 10))
    expect(page.locator("#checked")).to_have_text("Not listed · wrong check digit")
    press(page, "Backspace", AWB[-1], "Enter")  # as quickly as a scanner

    look(page, sealed)
    expect(page.get_by_role("status")).to_contain_text(HOSTILE[:40])
    press(page, "u")
    answer(page, "a guess")
    expect(page.get_by_role("alert")).to_have_text("That password does not open it.")
    assert_accessible(page)
    answer(page, PASSWORD)

    look(page, junk)
    eventually(lambda: result(embedded, sealed).reason == "not_automated")
    press(page, "x")
    answer(page, "no paperwork")
    expect(page.get_by_role("heading", level=1)).not_to_have_text("notes.txt")
    page.goto(at(sealed))
    look(page, sealed)
    press(page, "Enter")
    expect(page.get_by_role("heading", name="No more cases for you")).to_be_visible()

    def printed():
        with embedded.database.transaction() as db:
            print_queue.flush(db)
        built = {one.id for one in rows(embedded, tables.batches) if one.built_at}
        return sorted(one.awb for one in rows(embedded, tables.batch_parts) if one.batch_id in built)

    eventually(lambda: printed() == [AWB, AWB, OTHER, THIRD])
    eventually(lambda: list((tmp_path / "out" / "yyz").rglob("PRINT_STACK_BATCH_*.pdf")))
    eventually(lambda: not list(waiting.iterdir()))
    assert (filed(embedded, nameless), result(embedded, junk).status) == ([(AWB, [1, 2])], "rejected")


def test_a_file_that_is_not_cut_is_split_by_hand_and_then_refiled(windows, small_station):
    ports = small_station.ports
    set_list(ports, AWB, OTHER, THIRD)
    publish(ports, "numbers.split_stacks=false")
    case = small_station.take(joined(waybill(AWB), invoice(None, seed=1), invoice(OTHER, pages=3)))
    with ports.database.transaction() as db:  # with nothing proposed, as release 0.1.0 left such a case
        decisions.conclude(db, "yyz", case, Recommendation(Status.NEEDS_REVIEW, Reason.SEVERAL_NUMBERS))
    page = windows.open("reviewer")
    page.goto(at(case))
    look(page, case)

    press(page, "ArrowDown")
    expect(page.locator(".paper")).to_have_attribute("aria-busy", "false")
    left, top = page.locator(".paper canvas").evaluate(LEFTMOST_BLUE)
    assert (35 < left * 595 < 50, 105 < top * 842 < 122) == (True, True)  # in points, the digits start at 50 and 122
    press(page, "r", "+")
    expect(page.get_by_role("img", name="Page 1, turned 90°")).to_be_visible()

    press(page, "Enter")
    expect(page.get_by_role("dialog")).to_contain_text(f"Page 3 shows {grouped(OTHER)}, but would not be filed under")
    press(page, "Enter", "Enter", "Escape", "d", "d", "ArrowDown")
    expect(page.locator("#printing")).to_contain_text(f"To print: page 1 under {grouped(AWB)}")
    look(page, case)
    press(page, "Enter")
    expect(page.get_by_role("heading", name="pages 2\u20135", level=2)).to_be_visible()
    press(page, "Shift+ArrowRight", "Shift+ArrowRight", "ArrowDown")
    look(page, case)
    press(page, "Enter")
    expect(page.locator("#printing")).to_contain_text("Still open: page 5")
    look(page, case)
    page.keyboard.type(THIRD)
    press(page, "Enter")
    expect(page.locator("#whose")).to_contain_text(grouped(THIRD))
    assert_accessible(page)
    look(page, case)
    assert filed(ports, case) == []
    press(page, "Enter")
    expect(page.get_by_role("status")).to_contain_text("Split between 3 shipments.")
    assert filed(ports, case) == [(AWB, [1]), (OTHER, [2, 3, 4]), (THIRD, [5])]

    small_station.settle()
    press(page, "b")
    look(page, case)
    press(page, "End", ",")
    look(page, case)
    press(page, "Enter")
    answer(page, "the last sheet continues the invoice")
    expect(page.get_by_role("status")).to_have_text(f"Filed under {grouped(OTHER)}.")
    assert filed(ports, case) == [(AWB, [1]), (OTHER, [2, 3, 4, 5])]


def test_two_reviewers_never_share_a_case_and_an_override_takes_both(windows, small_station):
    ports, case = small_station.ports, small_station.take(invoice(None))
    publish(ports, "people.two_for=override_list")
    ana, ben = windows.open("reviewer", "ana"), windows.open("reviewer", "ben")
    ana.goto(at(case))
    look(ana, case)
    ben.goto(at(case))
    expect(ben.get_by_role("alert")).to_contain_text("ana has this case open")
    ben.keyboard.type(AWB)
    expect(ben.locator("#checked")).to_contain_text("Listed")
    ben.wait_for_timeout(CALM_MS)
    press(ben, "Enter", "Escape")
    with ana.expect_response("**/renew") as renewal:
        pass
    assert (renewal.value.json()["claim"], holder(ports, case)) == (1, "user ana")

    ben.goto("/console/review")  # so that the case is seen to be freed, and not merely taken once its lease ran out
    expect(ben.get_by_text("ana has it open")).to_be_visible()
    ana.close(run_before_unload=True)
    eventually(lambda: ben.wait_for_timeout(50) or holder(ports, case) is None)
    press(ben, "Enter")
    look(ben, case)
    ben.keyboard.type(UNLISTED)
    press(ben, "Enter")
    answer(ben, "the broker rang")
    expect(ben.get_by_role("status")).to_contain_text("once a second person approves")
    assert filed(ports, case) == []

    ana = windows.open("reviewer", "ana")
    ana.goto("/console/review?tab=approvals")
    assert_accessible(ana)
    ana.get_by_role("link", name="a.pdf").press("Enter")
    look(ana, case)
    expect(ana.get_by_text("the broker rang")).to_be_visible()
    assert_accessible(ana)
    press(ana, "y", "Enter")
    expect(ana.get_by_role("heading", name="Filed by ben, approved by ana")).to_be_visible()
    assert filed(ports, case) == [(UNLISTED, [1])]
