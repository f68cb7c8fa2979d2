"""Policy versions. Each has two times: when it takes effect, and when it was recorded. None is changed or removed."""

from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec
from sqlalchemy import Connection, bindparam, func, insert, select

from awbflow.db import records, statements
from awbflow.db.tables import policies
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.policy import Policy
from awbflow.domain.sites import Site
from awbflow.sites import calibrators
from awbflow.submissions.store import Submission

THE_BEGINNING = datetime(1970, 1, 1, tzinfo=UTC)
_IN_FORCE = select(policies).where(policies.c.effective_at <= bindparam("instant"))
_IN_FORCE = _IN_FORCE.order_by(policies.c.effective_at.desc(), policies.c.version.desc()).limit(1)
_THEN_KNOWN = _IN_FORCE.where(policies.c.recorded_at <= bindparam("known_at"))


@dataclass(frozen=True)
class Version:
    version: int
    policy: Policy
    effective_at: datetime
    recorded_at: datetime
    recorded_by: str
    note: str | None


def add(db: Connection, site: str, policy: Policy, effective_at: datetime, by: str, note: str | None = None) -> Version:
    """Adds a version. Call it under the site's lock: see `sites.publish`."""
    policy.check()
    calibrators.get(db, site, policy.automation.calibrator)
    number = 1 + (db.scalar(select(func.max(policies.c.version)).filter_by(site=site)) or 0)
    version = Version(number, policy, effective_at, now(), by, note)
    stored = msgspec.to_builtins(policy)
    if not policy.numbers.formats:  # the previous release needs some, and has a default
        del stored["numbers"]["formats"]
    db.execute(insert(policies), vars(version) | {"site": site, "policy": stored})
    return version


def get(db: Connection, site: str, version: int) -> Version:
    if not (found := records.every(db, Version, select(policies).filter_by(site=site, version=version))):
        raise Refused(f"Site {site} has no policy version {version}.")
    return found[0]


def history(db: Connection, site: str) -> list[Version]:
    return records.every(db, Version, select(policies).filter_by(site=site).order_by(policies.c.version))


def in_force(db: Connection, site: str, instant: datetime, known_at: datetime | None = None) -> Version:
    """The version that had taken effect last by then. Of two that took effect together, the later one counts."""
    times = {"instant": instant, "known_at": known_at}
    if (found := statements.where(db, _THEN_KNOWN if known_at else _IN_FORCE, times, site=site).first()) is None:
        raise Refused(f"Site {site} had no policy at that time.")
    return msgspec.convert(found, Version, from_attributes=True)


def for_submission(db: Connection, site: Site, submission: Submission) -> Version:
    return in_force(db, site.name, site.policy_instant(submission.received_at))
