"""Takes a member of a mail or ZIP file one step towards its decision, whatever the order in which the members come.

Each member first does its own reading. Any further reading is chosen by what the others showed at that point, and the
decision waits until that is done too. So no member is judged by a reading that was merely the first to end.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from awbflow.domain.decisions import Recommendation
from awbflow.domain.families import Round
from awbflow.domain.outcomes import Reason
from awbflow.domain.policy import Rules
from awbflow.domain.reading import Depth
from awbflow_match.evidence import Evidence, FileSummary
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.policy_gate import Terms, judge
from awbflow_match.rules.recommend import ReadMore, needs_relatives, own_reading

RelativesAt = Callable[[Round], Mapping[str, Evidence] | None]
"""The relatives as they were at the end of a round, or None while some have yet to reach it."""


@dataclass(frozen=True)
class Step:
    reached: Round
    outcome: Recommendation | ReadMore | None
    """None if it must wait for its relatives to reach its round."""
    evidence: Evidence
    """With the relatives that it was judged with."""
    listing: ListSnapshot
    needs_relatives: bool = False

    def ending_in(self, outcome: Recommendation | ReadMore) -> "Step":
        reached = Round.OWN_READING_DONE if isinstance(outcome, ReadMore) else Round.READ
        return replace(self, reached=reached, outcome=outcome)


def next_step(
    evidence: Evidence,
    listing_for: Callable[[Evidence], ListSnapshot],
    terms: Terms,
    relatives_at: RelativesAt | None,
    reached: Round = Round.READING,
) -> Step:
    """`relatives_at` is None for a file that came alone. `reached` is where this same evidence got to before."""
    alone = Step(Round.READING, None, evidence, listing := listing_for(evidence))
    if relatives_at and (more := own_reading(evidence, listing)):
        return replace(alone, outcome=more)
    if not (relatives_at and needs_relatives(evidence, listing)):
        return alone.ending_in(judge(evidence, listing, terms))

    may_read_more = reached is not Round.READ and evidence.survey.scanned and evidence.survey.depth < Depth.WHOLE_PAGES
    step = alone
    for due in (Round.OWN_READING_DONE, Round.READ) if may_read_more else (Round.READ,):
        if (relatives := relatives_at(due)) is None:
            return replace(alone, reached=due, needs_relatives=True)
        if step.outcome is None or relatives != step.evidence.relatives:
            together = replace(evidence, relatives=relatives)
            step = Step(due, None, together, listing := listing_for(together), needs_relatives=True)
            step = step.ending_in(judge(together, listing, terms))
        if isinstance(step.outcome, ReadMore):
            break
    return step


def unread(rules: Rules, why: Reason) -> Evidence:
    """Stands for a relative of which nothing is known."""
    return Evidence(FileSummary(rules, {}, (), (), Depth.TEXT, why, ()), ())
