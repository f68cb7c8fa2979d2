"""From a dropped file to its batch, in Chromium and through the real stages."""

import zipfile
from io import BytesIO

from playwright.sync_api import expect

from awbflow.batches import print_queue
from awbflow.db import tables
from devstack.samples import invoice
from tests.support.basics import eventually, rows
from tests.support.browser import assert_accessible
from tests.support.console import YYZ
from tests.support.dashboard import listing
from tests.support.print_room import ONE, THREE, TWO

HOSTILE = """=HYPERLINK("x") <img src=x onerror="throw 1"> {{ 7*7 }}'.pdf"""


def drop(page, *paths):
    """As the desktop does, which Playwright has no call for."""
    browser, data = page.context.new_cdp_session(page), {"items": [], "files": list(map(str, paths))}
    for kind in ("dragEnter", "dragOver", "drop"):
        browser.send(
            "Input.dispatchDragEvent", {"type": kind, "x": 99, "y": 99, "data": data | {"dragOperationsMask": 1}}
        )


def zipped(name, content):
    with zipfile.ZipFile(packed := BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return packed.getvalue()


def assert_sound(page):
    expect(page.get_by_role("main").get_by_text(HOSTILE, exact=True).first).to_be_visible()
    assert page.locator('img[src="x"]').count() == 0
    assert_accessible(page)


def test_files_are_followed_from_upload_to_print_and_a_hostile_name_stays_text(windows, embedded, pipeline, tmp_path):
    page = windows.open("supervisor")
    page.goto(YYZ)
    assert_accessible(page)
    listing(embedded, {ONE: None, TWO: None, THREE: 5})
    sent = page.get_by_role("list", name="Uploaded files").get_by_role("listitem")

    page.route("**/upload?*", lambda route: route.abort(), times=1)
    (tmp_path / HOSTILE).write_bytes(invoice(ONE))
    drop(page, tmp_path / HOSTILE)
    page.get_by_role("button", name="Try again").click()
    (inner := tmp_path / "scans" / "today").mkdir(parents=True)
    for name in ("empty.pdf", "Thumbs.db"):
        (inner / name).touch()
    drop(page, inner.parent)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose files").click()
    files = {"second.pdf": invoice(TWO, seed=1), "parcel.zip": zipped(HOSTILE, invoice(None, seed=2))}
    chooser.value.set_files([{"name": name, "mimeType": "text/html", "buffer": one} for name, one in files.items()])
    for name, outcome in (
        (HOSTILE, f"Filed {ONE[:4]} {ONE[4:8]} {ONE[8:]}"),
        ("second.pdf", "Filed"),
        ("parcel.zip", "Unpacked"),
        ("empty.pdf", "Quarantined The file is empty"),
    ):
        expect(sent.filter(has_text=name)).to_contain_text(outcome)
    expect(page.get_by_text("4 of 4 received.")).to_be_visible()
    expect(page.get_by_role("link", name="Waiting for a batch")).to_contain_text("2 documents")
    assert_sound(page)

    with embedded.database.transaction() as db:
        print_queue.flush(db)
    eventually(lambda: any(one.folder == "PENDING_PRINT" and one.done_at for one in rows(embedded, tables.actions)))
    sent.get_by_role("link", name="See the files inside").click()
    assert_sound(page)
    for typed in ("", "hyperlink", ONE):
        page.get_by_role("searchbox").fill(typed)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        assert_sound(page)
    for label in (ONE[4:8], HOSTILE, "Batch 001"):  # the shipment, the timeline and the batch
        with page.expect_navigation():
            page.get_by_role("main").get_by_role("link", name=label).first.click()
        assert_sound(page)
    page.get_by_role("link", name="Page 2").scroll_into_view_if_needed()
    expect(page.locator("#page-2 img")).to_have_js_property("naturalHeight", 400)

    for section in ("Batches", "Report", "Shipments"):
        page.get_by_role("navigation", name="Main").get_by_role("link", name=section).click()
        expect(page.locator("nav [aria-current]").first).to_have_text(section)
        assert_accessible(page)
    page.get_by_label("AWBs").fill(f"{ONE}\n{HOSTILE}")
    page.get_by_role("button", name="Show how they stand").click()
    expect(page.get_by_role("row", name=ONE[4:8])).to_contain_text("Delivered for printing")
    assert_sound(page)


def test_an_awb_is_given_for_the_next_files_only_and_a_dropped_folders_name_is_kept(windows, embedded, tmp_path):
    page = windows.open("reviewer")
    page.goto(YYZ)
    field, sent = page.get_by_label("AWB of the next files"), page.get_by_role("list", name="Uploaded files")
    (folder := tmp_path / TWO).mkdir()
    (folder / "a.pdf").write_bytes(invoice(None))
    for typed, dropped, said in (
        ("7946", folder / "a.pdf", "not a whole 12-digit number"),
        (ONE, folder / "a.pdf", "Received"),
    ):
        field.fill(typed)
        drop(page, dropped)
        expect(sent).to_contain_text(said)
    drop(page, folder)
    expect(page.get_by_text("2 of 3 received.")).to_be_visible()
    assert [row.came_with for row in rows(embedded, tables.submissions)] == [{"given_awb": ONE}, {"folder": TWO}]
