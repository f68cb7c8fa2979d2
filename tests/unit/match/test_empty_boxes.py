"""An empty box for the AWB does not take the value of another box."""

import pytest

from tests.support.readings import OURS, STRANGER, finally_, spotted, text, wrong

ACCOUNTS = ["60214577831", wrong(STRANGER, 11), "602145778"]


def form(*more, ours=OURS):
    return [text("Bill of Lading", 200, 93), text(ours, 200, 106), text("Air Bill #", 400, 93), *more]


def apart(*more):
    return [text(OURS, 50, 400), text("Air Bill #", 400, 93), *more]


@pytest.mark.parametrize("write", [text, spotted])
@pytest.mark.parametrize("account", ACCOUNTS)
def test_a_value_in_the_next_row_of_boxes_is_not_its(account, write):
    assert finally_(form(write(account, 400, 130))) == OURS


@pytest.mark.parametrize("account", ACCOUNTS)
def test_nor_is_a_value_with_a_caption_of_its_own(account):
    assert finally_(apart(text(f"Payer no. {account}", 390, 120))) == OURS
    assert finally_(apart(text("Payer #", 340, 120), text(account, 400, 120))) == OURS
    assert finally_(apart(text("Payer ID", 520, 93), text(account, 520, 106))) == OURS


def test_a_mistyped_number_in_the_box_itself_holds_the_file():
    assert finally_(form(text(STRANGER[:11], 400, 106))) == "unreadable_number"
    assert finally_(apart(text(STRANGER[:11], 400, 130))) == "unreadable_number"


def test_a_valid_number_low_in_a_tall_box_is_still_its():
    assert finally_(form(text(STRANGER, 400, 130))) == "several_numbers"


def test_so_is_any_number_on_a_page_that_shows_no_other():
    assert finally_(form(text(wrong(STRANGER, 11), 400, 130), ours="None")) == "wrong_check_digit"
