"""The receiver in docs/actions.md, which verifies with the Standard Webhooks library, against the real sender."""

import re
from contextlib import closing
from threading import Thread

import pytest
import uvicorn

from awbflow.domain.targets import WebhookTarget
from awbflow_outbox.delivery import sender
from devstack.ports import HOST, free_port
from devstack.receiver import new_secret
from tests.support.basics import ROOT, eventually
from tests.support.deliveries import Crash, attempts, carry, deliver, every, post, set_targets

MANUAL = ROOT / "docs" / "actions.md"


@pytest.fixture
def books(embedded, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOOK_SECRET", new_secret())
    example = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1], example)
    server = uvicorn.Server(uvicorn.Config(example["app"], HOST, port := free_port(), log_config=None))
    (thread := Thread(target=server.run, daemon=True)).start()
    eventually(lambda: server.started)
    url = f"http://{HOST}:{port}/awbflow"
    set_targets(embedded, hook=WebhookTarget(url, "env:HOOK_SECRET", lookup_url=url + "/{key}"))
    with closing(example["db"]) as db:
        yield lambda: [key for (key,) in db.execute("SELECT key FROM inbox")]
        server.should_exit = True
        thread.join()


def test_it_takes_a_message_and_answers_the_look_up(embedded, books, monkeypatch):
    def die(*_):
        raise Crash

    key = post(embedded, "März 発票")
    with monkeypatch.context() as patch:
        patch.setattr(sender, "_settle", die)
        with pytest.raises(Crash):
            carry(embedded)
    deliver(embedded)
    assert books() == [key]
    assert attempts(embedded, key)[-1].detail.startswith("the look-up found its key")


def test_it_refuses_another_secret(embedded, books, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", new_secret())
    post(embedded, "1")
    carry(embedded)
    assert (books(), every(embedded)[0].cause[-3:]) == ([], "401")
