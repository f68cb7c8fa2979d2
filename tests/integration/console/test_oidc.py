"""Single sign-on, against a provider on loopback."""

import httpx
import pytest

from awbflow_console.access import accounts
from devstack.ports import free_port
from tests.support.console import trail, visitor, words
from tests.support.oidc_provider import new_key
from tests.support.sign_in import console, is_signed_in, sign_in, sites_of


def way_back(client, provider, **claims):
    provider.claims = {"preferred_username": "Ana Lima"} | claims
    asked = client.get("/console/oidc/start", params={"then": "/console/account"}).headers["location"]
    return httpx.get(asked, trust_env=False).headers["location"]


def test_roles_follow_the_claim_at_each_sign_in(ports, provider):
    client = console(ports, provider.issuer)
    groups = ["staff", "/awbflow:yyz:supervisor", "awbflow:yyz:viewer", "AWBFLOW:lej:viewer", "awbflow:lej:owner"]
    assert client.get(way_back(client, provider, groups=groups)).headers["location"] == "/console/account"
    assert sites_of(client) == {"lej": "Viewer", "yyz": "Supervisor"}
    client.get(way_back(client, provider, groups="awbflow:lej:reviewer", preferred_username="renamed"))
    assert sites_of(client) == {"lej": "Reviewer"}
    assert {one.subject for one in trail(ports, "role")} == {"ana.lima"}


def test_a_providers_name_never_takes_over_an_account_and_a_disabled_one_stays_out(embedded, provider):
    client = console(embedded, provider.issuer)
    visitor(client.app, "administrator", "ana.lima")
    client.get(way_back(client, provider))
    assert (is_signed_in(client), sites_of(client)) == (True, {})
    with embedded.database.transaction() as db:
        accounts.set_disabled(db, accounts.every(db)[1].name, is_disabled=True)
    assert "disabled" in words(client.get(way_back(client, provider)))


def test_an_answer_counts_only_once_in_the_browser_that_asked(embedded, provider):
    client, victim = console(embedded, provider.issuer), console(embedded, provider.issuer)
    victim.get("/console/oidc/start")
    assert victim.get(answer := way_back(client, provider)).status_code == 403
    assert [client.get(answer).status_code for _ in range(2)] == [303, 403]


@pytest.mark.parametrize("wrong", [{"nonce": "x"}, {"aud": "another"}, {"iss": "https://x"}, {"exp": 1}, {}], ids=str)
def test_a_token_for_another_sign_in_or_client_or_with_another_signature_is_refused(embedded, provider, wrong):
    client = console(embedded, provider.issuer)
    provider.key = provider.key if wrong else new_key()
    assert (client.get(way_back(client, provider, **wrong)).status_code, is_signed_in(client)) == (403, False)


def test_a_provider_that_is_down_is_named_and_passwords_can_be_switched_off(embedded):
    client = console(embedded, f"http://127.0.0.1:{free_port()}", local_accounts=False)
    assert "identity provider does not answer" in words(client.get("/console/oidc/start"))
    assert ("Password" in words(client.get("/console/sign-in")), sign_in(client).status_code) == (False, 403)
