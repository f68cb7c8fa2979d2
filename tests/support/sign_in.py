"""Signs in to the console as a browser does."""

import re

from fastapi.testclient import TestClient

from awbflow.infra.settings import Settings
from awbflow_console.access import invitations
from awbflow_console.app import create_app
from tests.support.console import words
from tests.support.oidc_provider import CLIENT, SECRET

PASSWORD = "café on the apron"
CHOSEN = {"name": "Ana", "password": PASSWORD, "again": PASSWORD}


def stranger(app):
    return TestClient(app, follow_redirects=False)


def sign_in(client, password=PASSWORD, name="ana", **more):
    return client.post("/console/sign-in", data={"name": name, "password": password, **more})


def is_signed_in(client):
    return client.get("/console/account").status_code == 200


LEJ = "/console/sites/lej"


def sites_of(client):
    return dict(
        re.findall(
            r"\b(yyz|lej) (Viewer|Reviewer|Supervisor|Administrator)\b",
            words(client.get("/console/account")).partition("Present password")[0],
        )
    )


ASKED = {"site": "lej", "role": "reviewer", "hours": 2, "why": "snowed in"}


def take(client, **changes):
    return client.post("/console/emergency", data=ASKED | changes).status_code


def console(ports, issuer, **more):
    settings = Settings(oidc_issuer=issuer, oidc_client_id=CLIENT, oidc_client_secret=SECRET, **more)
    return TestClient(create_app(ports, settings), follow_redirects=False)


def first_link(app):
    with app.state.context.database.transaction() as db:
        return invitations.for_first_administrator(db)
