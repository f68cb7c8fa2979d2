"""Signing in, with a password and through a provider."""

from playwright.sync_api import expect

from tests.support.browser import assert_accessible, served
from tests.support.console import YYZ
from tests.support.sign_in import PASSWORD, console, first_link


def test_a_browser_goes_to_the_provider_and_comes_back_to_the_page_it_wanted(windows, embedded, provider):
    provider.claims = {"email": "ana@example.org", "groups": ["awbflow:*:administrator"]}
    with served(console(embedded, provider.issuer).app) as origin:
        page = windows.open()
        page.goto(f"{origin}/console/sites/yyz/people")
        page.get_by_role("link", name="Use single sign-on").click()
        expect(page.get_by_role("row", name="ana@example.org")).to_contain_text("Administrator, at every site")


def test_a_new_user_makes_the_administrator_signs_out_and_signs_in_again(windows, small_app):
    page = windows.open()
    page.goto(first_link(small_app))
    assert_accessible(page)
    for label, text in (("Name", "Ana"), ("New password", PASSWORD), ("The same again", PASSWORD)):
        page.get_by_label(label).fill(text)
    page.keyboard.press("Enter")
    page.wait_for_url("**/console/sites/lej")
    page.goto("/console/account")
    assert_accessible(page)
    page.get_by_text("Signed in as ana").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("status")).to_have_text("You are signed out.")

    page.goto(f"{YYZ}/people")
    page.get_by_label("Name").fill("ANA ")
    page.get_by_label("Password").fill("not the password")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("The name or the password is wrong.")
    assert_accessible(page)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("People")
    assert_accessible(page)
    assert page.evaluate("document.cookie") == ""
