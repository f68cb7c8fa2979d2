"""A supervisor's controls."""

from playwright.sync_api import expect

from awbflow.db import tables
from awbflow.worker import publisher
from devstack.samples import awb
from tests.support.basics import eventually, receive, rows, working
from tests.support.browser import assert_accessible
from tests.support.controls import CLEAR, CONTROLS, LIST, csv, numbers, printed, site_of, stored
from tests.support.print_room import Room, name
from tests.support.scripted_stage import Script, raising
from tests.support.stepwise import Station, page


def test_a_supervisor_sees_what_will_go_and_clears_it(windows, embedded, printer):
    room, page = Room(embedded, printer), windows.open("supervisor")
    both = printed(room, 1), printed(room, 2, collected=False)
    page.on("dialog", lambda question: question.accept())
    page.goto(CLEAR)
    page.get_by_label("Days since delivery").fill("0")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name=name("001"))).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Clear 1 batch").click()
    expect(page.get_by_role("status")).to_have_text("Removed the PDF and TIFF of 1 batch.")
    assert stored(embedded, *both) == [0, 2]


def test_a_supervisor_is_asked_which_column_and_whether_to_lose_most_numbers(windows, embedded):
    def send(name, content):
        page.get_by_label("Spreadsheet").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})
        page.get_by_role("button", name="Replace the list").click()

    page = windows.open("supervisor")
    page.goto(LIST)
    rows = [f"{awb(serial)};{awb(1000 + serial // 2)}" for serial in range(200)]
    send("<b>live.csv", "\n".join(["<i>House AWB;Master AWB", *rows, "12345;"]).encode())
    page.get_by_label("<i>House AWB").check()
    assert_accessible(page)
    page.get_by_role("button", name="Replace the list").click()
    expect(page.get_by_role("heading", name="200 shipments listed")).to_be_visible()
    send("empty.csv", b"")
    expect(page.get_by_role("status")).to_contain_text("it is empty")
    send("short.csv", csv([1]))
    expect(page.get_by_role("button", name="Take it anyway")).to_be_visible()
    assert_accessible(page)
    assert numbers(embedded) == 200


def test_a_supervisor_pauses_intake_and_reads_a_dead_letter(windows, embedded, workers):
    station = Station(embedded, *workers)
    with working(embedded, Script(bad=raising(ValueError("no"))).stage, publisher.stage(), max_attempts=1):
        receive(embedded, b"bad", f"<script>{'Frachtbrief_' * 15}.pdf")
        eventually(lambda: rows(embedded, tables.dead_letters))
    station.take(page(1))
    window = windows.open("supervisor")
    window.goto(CONTROLS)
    window.get_by_role("button", name="Pause intake").click()  # the question is dismissed
    assert site_of(embedded).enabled
    window.on("dialog", lambda question: question.accept())
    window.get_by_role("button", name="Pause intake").click()
    expect(window.get_by_role("button", name="Resume intake")).to_be_visible()
    assert_accessible(window)
    window.get_by_role("link", name="Dead letters").click()
    assert_accessible(window)
    window.get_by_role("link", name="<script>").click()
    expect(window.get_by_role("button", name="Redrive it")).to_be_visible()
    assert_accessible(window)
