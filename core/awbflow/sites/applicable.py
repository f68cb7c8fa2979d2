"""Loads a submission with its site and the policy that applies to it, as every stage does, in one statement.

A policy version never changes, so versions are cached. The statement says which is the newest, so none is ever missed.
"""

from dataclasses import dataclass, fields
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Engine, bindparam, select

from awbflow.db import tables
from awbflow.domain.errors import Refused
from awbflow.domain.policy import Policy
from awbflow.domain.sites import Site
from awbflow.sites import config_json, policies
from awbflow.sites.policies import Version
from awbflow.submissions.store import Submission

_FILE, _SITE, _POLICY = tables.submissions.c, tables.sites.c, tables.policies.c
_NEWEST = select(tables.policies).where(_POLICY.site == _FILE.site).order_by(_POLICY.version.desc()).limit(1)
_STAMP = (_NEWEST.with_only_columns(one).scalar_subquery() for one in _POLICY["version", "recorded_at"])
_ALL = select(_SITE.config, *_STAMP, *(_FILE[field.name] for field in fields(Submission)))
_ALL = _ALL.where(_SITE.name == _FILE.site, _FILE.site == bindparam("site"), _FILE.id == bindparam("id"))
_histories = WeakKeyDictionary[Engine, dict[str, list[Version]]]()


@dataclass(frozen=True)
class Applicable:
    submission: Submission
    site: Site
    version: Version

    @property
    def policy(self) -> Policy:
        """With the formats in force."""
        return self.version.policy.with_formats(self.site.found_formats)


def to(db: Connection, site_name: str, submission_id: str) -> Applicable:
    config, newest, recorded_at, *columns = db.execute(_ALL, {"site": site_name, "id": submission_id}).one()
    site, submission = config_json.read(config), Submission(*columns)
    known = _histories.setdefault(db.engine, {})
    if not (history := known.get(site_name)) or (history[-1].version, history[-1].recorded_at) != (newest, recorded_at):
        history = known[site_name] = policies.history(db, site_name)
    instant = site.policy_instant(submission.received_at)
    if not (effective := [one for one in history if one.effective_at <= instant]):
        raise Refused(f"Site {site_name} had no policy at that time.")
    return Applicable(submission, site, max(effective, key=lambda one: (one.effective_at, one.version)))
