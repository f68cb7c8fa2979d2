"""Makes two sendings of one form meet."""

from threading import Event

from awbflow_console.idempotency import store as idempotency


def meeting(monkeypatch, module, name):
    """Keeps a deed waiting until a second sending has found it under way."""
    has_met, deed, claim = Event(), getattr(module, name), idempotency.claim

    def watched(*asked):
        if earlier := claim(*asked):
            has_met.set()
        return earlier

    monkeypatch.setattr(idempotency, "claim", watched)
    monkeypatch.setattr(module, name, lambda *given, **more: has_met.wait(60) and deed(*given, **more))
    return has_met
