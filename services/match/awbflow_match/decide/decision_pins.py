"""Makes a decision's pins, and loads the policy and the list that pins name."""

from datetime import datetime
from importlib.metadata import version

from sqlalchemy import Connection

from awbflow.domain.decisions import Pins
from awbflow.domain.errors import Refused
from awbflow.domain.families import Relatives
from awbflow.infra.release.installed import pinned
from awbflow.lists import store as lists
from awbflow.sites import calibrators, policies
from awbflow.submissions.store import Submission
from awbflow_match.evidence import Evidence
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.listing import listing_for
from awbflow_match.rules.policy_gate import Terms
from awbflow_match.thresholds import LOGIC

RELEASE = version("awbflow")


def pins_of(
    set_id: str,
    evidence: Evidence,
    terms: Terms,
    *,
    policy: int,
    policy_at: datetime,
    list_version: int,
    grace_since: datetime | None,
    relatives: Relatives,
) -> Pins:
    pins = Pins(
        observations=(set_id,),
        readers=evidence.survey.readers,
        list_version=list_version,
        grace_since=grace_since,
        policy=policy,
        policy_at=policy_at,
        calibrator=terms.calibrator.id,
        all_to_review=terms.all_to_review,
        archive=terms.archive,
        logic=LOGIC,
        release=RELEASE,
        relatives=relatives.sets,
        unread_relatives=relatives.unread,
    )
    return pinned(pins)


def terms_pinned(db: Connection, submission: Submission, pins: Pins) -> Terms:
    """The terms that the pins name. Like `listing_pinned`, it raises Refused for what is missing."""
    policy = policies.get(db, submission.site, pins.policy).policy
    calibrator = calibrators.get(db, submission.site, pins.calibrator)
    return Terms(policy, calibrator, submission.channel, submission.id, pins.all_to_review, pins.archive)


def listing_pinned(db: Connection, site: str, pins: Pins, evidence: Evidence) -> ListSnapshot:
    if pins.list_version and not lists.has_version(db, site, pins.list_version):
        raise Refused(f"Site {site} has no list version {pins.list_version}.")
    return listing_for(db, site, pins.list_version, evidence, pins.grace_since)
