"""Events at chosen times, in seconds since 1970."""

from dataclasses import replace
from datetime import UTC, datetime

from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Decided, Submitted


def _time(seconds):
    return datetime.fromtimestamp(seconds, UTC)


def submitted(name, at, site="yyz", is_retry=False):
    return replace(Envelope.new(site), at=_time(at)), Submitted(name, "0" * 64, "originals/a", is_retry)


def decided(name, at, site="yyz", status="matched", reason=None, took=1, version=1, by_person=False):
    event = Decided(name, version, status, reason, by_person, _time(at - took))
    return replace(Envelope.new(site), at=_time(at)), event
