import re

from awbflow.domain.decisions import Filing
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Status
from tests.support.basics import receive
from tests.support.console import AS_SCRIPT, YYZ
from tests.support.dashboard import decide

DATA = f"{YYZ}/data"


def post(client, path, **fields):
    return client.post(f"{DATA}{path}", data=fields, headers=AS_SCRIPT)


def preview(client, extent, name=""):
    return client.get(f"{DATA}/erase", params={"extent": extent, "name": name})


def digest_in(page):
    """None if it offers no way to go ahead."""
    found = re.search(r'name="digest" value="(\w+)"', page.text)
    return found and found[1]


def order(client, extent, name="", **fields):
    told = {"digest": digest_in(preview(client, extent, name)), "why": "request 7", "sure": True} | fields
    return post(client, "/erase", extent=extent, name=name, **told)


def filed(ports, *numbers, name="filed.pdf"):
    submission_id = receive(ports, f"{name} {now()}".encode(), name)
    filings = tuple(Filing(number, (page,)) for page, number in enumerate(numbers, 1))
    decide(ports, submission_id, Status.MATCHED, filings=filings)
    return submission_id
