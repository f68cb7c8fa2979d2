"""Starts, pauses, resumes, cancels and confirms replays."""

from dataclasses import replace

from sqlalchemy import Connection

from awbflow.audit import store as audit
from awbflow.domain.errors import Conflict, Refused
from awbflow.domain.ids import now
from awbflow.domain.replays import Mode, Plan, Result, State, check_rate
from awbflow.replays import replay_items, store as replays
from awbflow.replays.store import Replay
from awbflow.sites import calibrators, store as sites


def start(db: Connection, site: str, plan: Plan, by: str) -> Replay:
    sites.get(db, site)
    plan = replace(plan, until=min(plan.until, now()))
    plan.check()
    if name := plan.calibrator or (plan.policy and plan.policy.automation.calibrator):
        calibrators.get(db, site, name)
    replay = replays.add(db, site, plan, by)
    _audit(db, replay, by, "replay.started", mode=plan.mode, stage=plan.stage, since=plan.since, until=plan.until)
    return replay


def pause(db: Connection, replay_id: int, by: str) -> Replay:
    """Pauses a replay. Workers drop its events from now on."""
    replay = _lock_in_state(db, replay_id, "paused", State.RUNNING, State.PAUSED)
    _audit(db, replay, by, "replay.paused")
    return replays.change(db, replay, state=State.PAUSED)


def resume(db: Connection, replay_id: int, by: str, rate: float | None = None) -> Replay:
    """Resumes a replay and resends what was under way, which also revives one whose events have left their topic."""
    replay = _lock_in_state(db, replay_id, "resumed", State.RUNNING, State.PAUSED)
    check_rate(rate := replay.plan.rate if rate is None else rate)
    replay_items.requeue(db, replay.id)
    _audit(db, replay, by, "replay.resumed", rate=rate)
    return replays.change(db, replay, state=State.RUNNING, plan=replace(replay.plan, rate=rate))


def cancel(db: Connection, replay_id: int, by: str) -> int:
    """Cancels a replay, and returns how many corrections it has made. Those stand."""
    replay = _lock_in_state(db, replay_id, "cancelled", State.RUNNING, State.PAUSED, State.PREVIEWED)
    replay_items.requeue(db, replay.id)
    replays.change(db, replay, state=State.CANCELLED, ended_at=now())
    _audit(db, replay, by, "replay.cancelled", corrected=(made := replay_items.count(db, replay.id, Result.CORRECTED)))
    return made


def confirm(db: Connection, replay_id: int, by: str, site: str | None = None) -> Replay:
    """Confirms a previewed replay's corrections. It stays previewed if a second person must confirm it too."""
    if replays.get(db, replay_id, site).plan.mode is not Mode.CORRECTED:
        raise Refused(f"Replay {replay_id} is no corrected replay, so it has nothing to confirm.")
    replay = _lock_in_state(db, replay_id, "confirmed", State.PREVIEWED)
    if by.casefold() in map(str.casefold, replay.confirmed_by):
        raise Refused("You have confirmed it already, so someone else must now.")
    _audit(db, replay, by, "replay.confirmed")
    people = (*replay.confirmed_by, by)
    if len(people) < replays.people_needed(db, replay):
        return replays.change(db, replay, confirmed_by=people)
    return replays.change(db, replay, confirmed_by=people, confirmed_at=now(), state=State.RUNNING)


def _lock_in_state(db: Connection, replay_id: int, done: str, *states: State) -> Replay:
    replay = replays.get(db, replay_id, lock=True)
    if replay.state not in states:
        raise Conflict(f"Replay {replay.id} is {replay.state}, so it cannot be {done}.")
    return replay


def _audit(db: Connection, replay: Replay, by: str, action: str, **facts: object) -> None:
    audit.record(db, replay.site, by, action, str(replay.id), **facts)
