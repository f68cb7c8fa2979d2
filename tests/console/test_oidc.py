"""Single sign-on, against a provider on loopback."""

from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from fastapi.testclient import TestClient
from oidc_provider_mock import run_server_in_thread

from awbflow.settings import Settings
from awbflow_console.access import accounts
from awbflow_console.app import create_app
from devstack.ports import free_port
from tests.console.support import trail, visitor, words
from tests.console.test_people import sites_of
from tests.console.test_signing_in import is_signed_in, sign_in


@pytest.fixture(scope="module")
def provider():
    with (
        run_server_in_thread() as server,
        httpx.Client(base_url=f"http://127.0.0.1:{server.server_port}", trust_env=False) as client,
    ):
        yield client


def console(ports, issuer, **more):
    settings = Settings(oidc_issuer=str(issuer), oidc_client_id="awbflow", oidc_client_secret="secret", **more)
    return TestClient(create_app(ports, settings), follow_redirects=False)


def way_back(client, provider, subject="7", edit=lambda url: url, **claims):
    provider.put(f"/users/{subject}", json={"preferred_username": "Ana Lima"} | claims).raise_for_status()
    asked = client.get("/console/oidc/start", params={"then": "/console/account"}).headers["location"]
    assert parse_qs(urlsplit(asked).query)["code_challenge_method"] == ["S256"]
    return provider.post(edit(asked), data={"sub": subject}).headers["location"]


def test_roles_follow_the_claim_at_each_sign_in(ports, provider):
    client = console(ports, provider.base_url)
    groups = ["staff", "/awbflow:yyz:supervisor", "awbflow:yyz:viewer", "AWBFLOW:lej:viewer", "awbflow:lej:owner"]
    assert client.get(way_back(client, provider, groups=groups)).headers["location"] == "/console/account"
    assert sites_of(client) == {"lej": "Viewer", "yyz": "Supervisor"}
    client.get(way_back(client, provider, groups="awbflow:lej:reviewer", preferred_username="renamed"))
    assert sites_of(client) == {"lej": "Reviewer"}
    assert {one.subject for one in trail(ports, "role")} == {"ana.lima"}


def test_a_providers_name_never_takes_over_an_account_and_a_disabled_one_stays_out(embedded, provider):
    client = console(embedded, provider.base_url)
    visitor(client.app, "administrator", "ana.lima")
    client.get(way_back(client, provider))
    assert (is_signed_in(client), sites_of(client)) == (True, {})
    with embedded.database.transaction() as db:
        accounts.set_disabled(db, accounts.every(db)[1].name, is_disabled=True)
    assert "disabled" in words(client.get(way_back(client, provider)))


def test_an_answer_counts_only_once_in_the_browser_that_asked_and_with_its_nonce(embedded, provider):
    client, victim = console(embedded, provider.base_url), console(embedded, provider.base_url)
    victim.get("/console/oidc/start")
    assert victim.get(answer := way_back(client, provider)).status_code == 403
    assert [client.get(answer).status_code for _ in range(2)] == [303, 403]
    another_nonce = way_back(victim, provider, edit=lambda url: url.replace("nonce=", "nonce=x"))
    assert (victim.get(another_nonce).status_code, is_signed_in(victim)) == (403, False)


def test_a_provider_that_is_down_is_named_and_passwords_can_be_switched_off(embedded):
    client = console(embedded, f"http://127.0.0.1:{free_port()}", local_accounts=False)
    assert "identity provider does not answer" in words(client.get("/console/oidc/start"))
    assert ("Password" in words(client.get("/console/sign-in")), sign_in(client).status_code) == (False, 403)
