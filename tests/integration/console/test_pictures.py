from datetime import timedelta
from io import BytesIO

from PIL import Image

from awbflow.domain.ids import now
from awbflow_console import pictures
from awbflow_console.access import grants
from awbflow_console.pictures import Picture
from devstack.samples import invoice
from tests.support.console import address, visitor


def test_a_page_is_drawn_whole_turned_or_in_part(small_app, embedded):
    embedded.objects.put("clean", BytesIO(invoice(None)))
    client = visitor(small_app, "viewer")
    wanted = Picture("clean", 1, 792), Picture("clean", 1, 792, 90), Picture("clean", 1, 400, area=(0, 0, 200, 50))
    sizes = [Image.open(BytesIO(client.get(address(embedded, client, one)).content)).size for one in wanted]
    assert sizes == [(560, 792), (792, 560), (400, 100)]
    assert [
        client.get(address(embedded, client, one)).status_code for one in (Picture("clean", 2), Picture("gone", 1))
    ] == [404, 410]


def test_an_address_serves_one_sign_in_at_one_site_for_minutes_while_the_role_lasts(small_app, embedded, monkeypatch):
    embedded.objects.put("clean", BytesIO(invoice(None)))
    visitor(small_app, "viewer", "ana", "lej")
    ana, again = visitor(small_app, "viewer", "ana"), visitor(small_app, "viewer", "ana")
    path = address(embedded, ana, Picture("clean", 1, 50))
    assert ana.get(path).status_code == 200
    assert {
        one.status_code for one in (again.get(path), ana.get(path.replace("yyz", "lej", 1)), ana.get(path[:-3]))
    } == {404}
    with monkeypatch.context() as patch:
        patch.setattr(pictures, "now", lambda: now() + timedelta(minutes=10))
        assert ana.get(path).status_code == 410
    with embedded.database.transaction() as db:
        grants.revoke(db, "ana", grants.Kind.GIVEN, "yyz")
    assert ana.get(path).status_code == 404
