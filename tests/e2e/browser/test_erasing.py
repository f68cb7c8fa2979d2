"""From a clerk's open case to the attestation, with the pipeline at work."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from awbflow_console.idempotency import store as idempotency
from devstack.samples import invoice
from tests.support.basics import eventually, receive, result
from tests.support.browser import assert_accessible
from tests.support.console import YYZ, trail
from tests.support.erasure import stored
from tests.support.retention_pages import DATA
from tests.support.review_screen import at, look
from tests.support.sending_twice import meeting


def test_an_administrator_holds_lifts_and_erases_a_case_that_a_clerk_has_open(windows, embedded, pipeline):
    case = receive(embedded, invoice(None), "private.pdf")
    eventually(lambda: result(embedded, case).status == "needs_review")
    clerk, boss = windows.open("reviewer"), windows.open("administrator")
    clerk.clock.install()
    clerk.goto(at(case))
    look(clerk, case)

    boss.goto(f"{YYZ}/submissions/{case}")
    boss.get_by_role("link", name="Place a hold").click()
    boss.get_by_label("Reason").fill("Matter 12")
    boss.keyboard.press("Enter")
    expect(boss.locator(".heading").get_by_text("Legal hold")).to_be_visible()
    boss.get_by_role("link", name="Erase").click()
    expect(boss.get_by_text("It cannot be erased now")).to_be_visible()
    boss.get_by_role("link", name="Lift it").click()
    boss.get_by_label("Reason").fill("Settled")
    boss.get_by_role("button", name="Lift the hold").click()
    expect(boss.get_by_text("Nothing is under a hold")).to_be_visible()
    assert_accessible(boss)

    boss.get_by_label("What").select_option("submission")
    boss.get_by_label("Its AWB, file name or id").fill("private.pdf")
    boss.get_by_role("button", name="Erase").click()
    boss.get_by_label("Reason").fill("Request 7")
    boss.get_by_label("I have checked what goes").check()
    assert_accessible(boss)
    boss.get_by_role("button", name="Erase 1 submission").click()
    expect(boss.get_by_text("Finished").first).to_be_visible()
    with boss.expect_download() as download:
        boss.get_by_role("link", name="Download the attestation").click()
    assert json.loads(Path(download.value.path()).read_text())["statement"]["submissions"] == [case]
    assert not stored(embedded)
    assert_accessible(boss)

    clerk.clock.run_for(15_000)  # to the lease's next renewal
    expect(clerk.get_by_role("heading", name="This file has been erased")).to_be_visible()
    assert "private" not in clerk.content()
    clerk.keyboard.press("s")
    expect(clerk.get_by_text("No more cases for you")).to_be_visible()


def test_a_double_click_on_erase_erases_once_and_says_so(windows, embedded, monkeypatch):
    page, file, has_met = windows.open("administrator"), receive(embedded), meeting(monkeypatch, idempotency, "finish")
    page.goto(f"{DATA}/erase?extent=submission&name={file}")
    page.get_by_label("Reason").fill("Request 7")
    page.get_by_role("checkbox").check()
    page.locator("form.grave button").dblclick(delay=100)
    expect(page).to_have_url(re.compile("/data/erasures/"))
    expect(page.get_by_role("alert")).to_have_count(0)
    assert (has_met.is_set(), len(trail(embedded, "erasure.ordered"))) == (True, 1)
