import re

from tests.console.support import AS_SCRIPT, YYZ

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
