"""Routes for replays, which decide past files again: start, report, pause, resume, cancel and confirm."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Path, Response
from sqlalchemy import Connection

from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.replays import DEFAULT_RATE, Mode, Plan, Result, Start, State
from awbflow.infra import time_args
from awbflow.operations import replays as replay_ops
from awbflow.replays import replay_items, replay_reports, store as replays
from awbflow.replays.replay_reports import NOTABLE, Report
from awbflow.replays.store import Replay
from awbflow.sites import policies, policy_toml
from awbflow_console import paths
from awbflow_console.auth import SiteRequest, Supervisor
from awbflow_console.fields import FormText

router = APIRouter(prefix=f"{paths.SITE}/controls/replays")
ROWS = 50

_Id = Annotated[int, Path(ge=1, le=10**9)]
_Version = Annotated[int | None, Form(ge=1, le=10**9)]


@router.get("")
def listing(req: Supervisor) -> Response:
    with req.database.reading() as db:
        found, versions = replays.newest(db, ROWS, req.site.name), policies.history(db, req.site.name)
    start = f"{req.site.local(now()):%Y-%m-%d}T00:00"
    return req.page("controls/replays.html", found=found, versions=versions[::-1], since=start, rate=DEFAULT_RATE)


@router.post("")
def start(
    req: Supervisor,
    mode: Annotated[Mode, Form()],
    since: FormText,
    until: FormText = "",
    stage: Annotated[Start, Form()] = Start.MATCH,
    rate: Annotated[float, Form()] = DEFAULT_RATE,
    policy: _Version = None,
    changes: FormText = "",
) -> Response:
    """Starts a replay. A what-if may name a version of the policy, and changes to it, one a line."""
    site = req.site
    first, last = time_args.instant(since, site.zone), time_args.instant(until or "now", site.zone)
    edits = [line.strip() for line in changes.splitlines() if line.strip()]
    with req.database.transaction() as db:
        base = policies.get(db, site.name, policy) if policy else policies.in_force(db, site.name, now())
        tried = policy_toml.edited(base.policy, edits) if policy or edits else None
        replay = replay_ops.start(db, site.name, Plan(mode, first, last, stage, rate, tried), req.actor)
    return _back(req, replay, "")


@router.get("/{replay_id}")
def report(req: Supervisor, replay_id: _Id, result: Result | None = None, after: str = "") -> Response:
    with req.database.reading() as db:
        replay = _replay(db, req, replay_id)
        found = Report(replay, replay_items.counts(db, replay.id))
        result = result or next(filter(found.results.get, NOTABLE), None)
        items = replay_items.page_of(db, replay.id, result, ROWS + 1, after) if result else []
        tried = found.tried(db) if replay.plan.policy or replay.plan.calibrator else None
        people = replays.people_needed(db, replay) if replay.state is State.PREVIEWED else 1
    own = f"/controls/replays/{replay.id}"
    more = req.at(own, result=result, after=items[ROWS - 1].submission_id) if len(items) > ROWS else None
    rows = [(item, replay_reports.main_findings(item)) for item in items[:ROWS]]
    shown = {"tried": tried, "people": people, "result": result, "rows": rows, "more": more, "own": own}
    return req.page("controls/replay.html", report=found, replay=replay, **shown)


@router.post("/{replay_id}/pause")
def pause(req: Supervisor, replay_id: _Id) -> Response:
    with req.database.transaction() as db:
        replay = replay_ops.pause(db, _replay(db, req, replay_id).id, req.actor)
    return _back(req, replay, "It is paused.")


@router.post("/{replay_id}/resume")
def resume(req: Supervisor, replay_id: _Id, rate: Annotated[float | None, Form()] = None) -> Response:
    with req.database.transaction() as db:
        replay = replay_ops.resume(db, _replay(db, req, replay_id).id, req.actor, rate)
    return _back(req, replay, f"It goes on, at up to {replay.plan.rate:g} files a second.")


@router.post("/{replay_id}/cancel")
def cancel(req: Supervisor, replay_id: _Id) -> Response:
    with req.database.transaction() as db:
        made = replay_ops.cancel(db, (replay := _replay(db, req, replay_id)).id, req.actor)
    said = f"Corrections that stand: {made:,}." if made else "It changed nothing."
    return _back(req, replay, f"Cancelled. {said}")


@router.post("/{replay_id}/confirm")
def confirm(req: Supervisor, replay_id: _Id) -> Response:
    with req.database.transaction() as db:
        replay = replay_ops.confirm(db, _replay(db, req, replay_id).id, req.actor)
    return _back(req, replay, "Confirmed." if replay.confirmed_at else "Confirmed. A second supervisor must now, too.")


def _replay(db: Connection, req: SiteRequest, replay_id: int) -> Replay:
    try:
        return replays.get(db, replay_id, req.site.name)
    except Refused:
        raise HTTPException(HTTPStatus.NOT_FOUND) from None


def _back(req: SiteRequest, replay: Replay, said: str) -> Response:
    return req.redirect(req.at(f"/controls/replays/{replay.id}"), said)
