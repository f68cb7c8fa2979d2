"""The archive's part in a decision: it is asked about an unlisted number, and the file is judged by its answer."""

from dataclasses import replace

from awbflow.domain.archive import ArchiveAnswer
from awbflow.domain.decisions import Recommendation
from awbflow.domain.outcomes import Reason
from awbflow.domain.sites import Site
from awbflow.infra.ports import Ports
from awbflow.lists import store as lists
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
    """The outcome, and the terms with the archive's answer. Call it in no transaction: it may wait for the archive."""
    terms = replace(terms, archive=_answer(lookup, ports, site, unlisted.number_to_ask(evidence, listing)))
    return unlisted.second_read(evidence, listing) or judge(evidence, listing, terms), terms


def _answer(lookup: ArchiveLookup, ports: Ports, site: Site, number: str | None) -> ArchiveAnswer | None:
    """A number that was removed from the list by hand is not asked about."""
    if number is None:
        return None
    with ports.database.reading() as db:
        was_listed = lists.entry(db, site.name, number)
    return None if was_listed and was_listed.removed_by_hand else lookup.ask(ports, site, number)
