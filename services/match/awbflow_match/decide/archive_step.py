"""Asks the archive about a file's unlisted numbers, and judges the file by its answers."""

from dataclasses import replace

from sqlalchemy import Connection

from awbflow.decisions import store as decisions
from awbflow.domain.archive import each_of, joined
from awbflow.domain.decisions import Recommendation
from awbflow.domain.outcomes import Reason
from awbflow.domain.sites import Site
from awbflow.infra.ports import Ports
from awbflow.lists import store as lists
from awbflow.submissions import store as submissions
from awbflow_match.decide.archive_lookup import ArchiveLookup
from awbflow_match.evidence import Evidence
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules import unlisted
from awbflow_match.rules.policy_gate import Terms, judge
from awbflow_match.rules.recommend import ReadMore


def has_unlisted(outcome: Recommendation | ReadMore) -> bool:
    return isinstance(outcome, Recommendation) and any(one.reason is Reason.NOT_LISTED for one in outcome.documents)


def judge_by_archive(
    lookup: ArchiveLookup, ports: Ports, site: Site, evidence: Evidence, listing: ListSnapshot, terms: Terms
) -> tuple[Recommendation | ReadMore, Terms]:
    """The outcome, and the terms with the archive's answers. Call it in no transaction: it may wait for the archive."""
    if more := unlisted.second_read(evidence, listing):
        return more, terms
    with ports.database.reading() as db:
        numbers = [one for one in unlisted.numbers_to_ask(evidence, listing) if not _was_removed(db, site, one)]
        standing = decisions.current(db, submissions.get(db, site.name, terms.submission_id))
    earlier = each_of(standing.pins.archive if standing else None)
    terms = replace(terms, archive=joined(lookup.ask(ports, site, numbers, earlier) if numbers else ()))
    return judge(evidence, listing, terms), terms


def _was_removed(db: Connection, site: Site, number: str) -> bool:
    """Whether someone took it off the list by hand. Such a number is not asked about."""
    was_listed = lists.entry(db, site.name, number)
    return bool(was_listed and was_listed.removed_by_hand)
