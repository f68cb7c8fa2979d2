"""Sends each running replay's submissions into the lane at its rate, and later its confirmed corrections into live."""

from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import Connection

from awbflow.domain.errors import Locked, Refused
from awbflow.domain.ids import now
from awbflow.domain.overload import Shedding
from awbflow.domain.replays import Finding, Result, Start, State
from awbflow.infra.messages.envelope import REPLAY, Envelope
from awbflow.infra.messages.events import Candidates, Event, Rendered, Submitted
from awbflow.infra.ports import Ports
from awbflow.queue import load_shedding, outbox
from awbflow.replays import replay_items, store as replays
from awbflow.replays.store import Replay
from awbflow.submissions import store as submissions
from awbflow.worker.stage import Stage
from awbflow_match.replay import history, rewind
from awbflow_match.replay.corrections import correct
from awbflow_match.replay.rebuild import evidence_pinned

_TICK_SECONDS = 0.05
_BURST = timedelta(seconds=0.5)
_CORRECTIONS_A_TURN = 25
_LIVE_BACKLOG = 8
_SHARE_WHEN_YIELDING = 0.1
_FEWEST_UNDER_WAY, _SECONDS_UNDER_WAY = 32, 4


def stage() -> Stage:
    return Stage("feed", tick=feed, tick_seconds=_TICK_SECONDS)


def feed(ports: Ports) -> None:
    with ports.database.reading() as db:
        running = replays.running(db)
        if running and load_shedding.worst(db) >= Shedding.REPLAY:
            return
    for replay in running:
        with suppress(Locked):  # the other replays go on
            _feed_one(ports, replay)


def _feed_one(ports: Ports, replay: Replay) -> None:
    with ports.database.reading() as db:
        is_short = not replay.cursor.is_done and replay_items.count(db, replay.id, Result.WAITING) < _window(replay)
    if is_short:
        rewind.find_more(ports, replay)
    if replay.confirmed_at:
        for _ in range(_CORRECTIONS_A_TURN):
            if not _correct_next(ports, replay):
                break
    else:
        _send(ports, replay)


def _send(ports: Ports, replay: Replay) -> None:
    """Sends what is due. The row is locked only to write, since embedded live work waits for every transaction."""
    with ports.database.reading() as db:
        allowed, paced_from, step = _rate_limit(db, replay)
        under_way = replay_items.count(db, replay.id, Result.UNDER_WAY)
        waiting = replay_items.first(db, replay.id, Result.WAITING, max(0, min(allowed, _window(replay) - under_way)))
        events = [_first_event(db, replay, *item) for item in waiting.items()]
        if not events and (under_way or replay_items.has(db, replay.id, Result.WAITING)):
            return
    with ports.database.transaction() as db:
        held = replays.get(db, replay.id, lock=True)
        if held.state is not State.RUNNING or held.paced_to != replay.paced_to:
            return  # it was paused, or another feeder was quicker
        replay_items.mark_under_way(db, replay.id, waiting)
        for event in events:
            outbox.add(db, Envelope.new(replay.site, f"{REPLAY}/{replay.id}"), event)
        replays.end_if_through(db, replays.pace(db, held, paced_from + len(events) * step))


def _correct_next(ports: Ports, replay: Replay) -> bool:
    """Applies one correction, in its own transaction since it locks live rows. True if another may follow now."""
    with ports.database.transaction() as db:
        replay = replays.get(db, replay.id, lock=True)
        allowed, paced_from, step = _rate_limit(db, replay)
        if replay.state is not State.RUNNING or not allowed:
            return False
        for submission_id in replay_items.first(db, replay.id, Result.DIFFERS, 1):
            correct(db, replay, submission_id)
        replays.end_if_through(db, replays.pace(db, replay, paced_from + step))
    return allowed > 1


def _rate_limit(db: Connection, replay: Replay) -> tuple[int, datetime, timedelta]:
    """How many may go now, from when their time is counted, and the time of each. All feeders share this pace."""
    rate = replay.plan.rate * (_SHARE_WHEN_YIELDING if submissions.are_many_pending(db, _LIVE_BACKLOG) else 1)
    step, time = timedelta(seconds=1 / rate), now()
    paced_from = max(replay.paced_to, time - max(step, _BURST)) if replay.paced_to else time - step
    return max(0, (time - paced_from) // step), paced_from, step


def _window(replay: Replay) -> int:
    """The most that may be under way, so that slow workers never have a long queue."""
    return max(_FEWEST_UNDER_WAY, round(replay.plan.rate * _SECONDS_UNDER_WAY))


def _first_event(db: Connection, replay: Replay, submission_id: str, original: str | None) -> Event:
    """The event that starts a submission's replay. What needs no reading, or cannot have it, goes to be compared."""
    if replay.plan.stage is not Start.MATCH:
        decision = history.to_replay(replay.plan.mode, history.of(db, submission_id))
        submission = submissions.get(db, replay.site, submission_id)
        if not isinstance(decision, Finding) and submission.sha256 and original:
            if replay.plan.stage is Start.RENDER:
                return Submitted(submission_id, submission.sha256, original)
            with suppress(Refused):
                origin, evidence = evidence_pinned(db, decision)
                trusts_names = replays.policy_for(db, replay, submission).policy.numbers.trust_names
                pages = () if trusts_names else evidence.survey.scanned
                return Rendered(submission_id, origin.sha256, origin.clean, origin.readings[:1], pages)
    return Candidates(submission_id, observations="")
