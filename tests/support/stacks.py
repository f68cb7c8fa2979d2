"""Hand-built stacks: each sheet is its lines of numbers, and the facts that extraction would find on it."""

from dataclasses import dataclass, replace

from awbflow.domain.decisions import Disposition, Observation, PageKind, Source
from awbflow.domain.reading import Depth
from awbflow.domain.reference_entries import reference_hash
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.page_facts import Cover, PageFacts, Paging, Party, Reference, ReferenceKind, Role
from awbflow_match.rules.recommend import recommend
from tests.support.readings import DEFAULT_RULES, LISTED, evidence, text

KESTREL = "Kestrel Pumps GmbH", ("Am Hafen 12", "28195 Bremen")
ORCHID = "Orchid Textiles Ltd", ("4 Mill Lane", "Leeds LS1 4AP")
HARBOUR = "Harbour Supply Inc", ("220 Front Street", "Toronto ON M5V 2T6")
PRAIRIE = "Prairie Farm Equipment", ("9 Elevator Road", "Toronto ON M5V 2T6")
FOUNDRY = "Gießerei Lindner AG", ("Werkstraße 80", "47051 Duisburg")
BROKER = Party(Role.AGENT, "Gateway Customs Brokers", ("6300 Airport Road", "Toronto ON M5V 2T6"))


@dataclass(frozen=True)
class Sheet:
    lines: tuple
    facts: PageFacts


def sheet(kind="other", shipper=None, consignee=None, *, awb=None, invoice=None, paging=None, lines=(), **facts):
    named = [Party(role, *firm) for role, firm in ((Role.SHIPPER, shipper), (Role.CONSIGNEE, consignee)) if firm]
    reference = Reference(ReferenceKind.INVOICE, invoice) if isinstance(invoice, str) else invoice
    facts = {
        "has_heading": kind != "other",
        "parties": (*named, *facts.pop("others", ()), BROKER),
        "references": (reference,) if reference else (),
        "paging": Paging(*paging) if paging else None,
        **facts,
    }
    shown = [text(f"AWB: {awb}", y=50)] if awb else []
    return Sheet((text("Goods", y=700), *shown, *lines), PageFacts(0, PageKind(kind), **facts))


BLANK = sheet(is_blank=True)


def cover(awb, pages=None, **more):
    return sheet("cover", awb=awb, cover=Cover(awb, pages, **more))


def file(*sheets, given=(), change=None, rules=DEFAULT_RULES, **relatives):
    """`given` has (source, number, caption) for each number in its names. `change` edits the pages' observations."""
    found = evidence(*(one.lines for one in sheets), rules=rules, depth=Depth.WHOLE_PAGES)
    seen = [change(one) if change else one for one in found.observations]
    for source, value, caption in given:
        seen.append(Observation(value, Source(source), "name", "1", place=len(seen), caption=caption))
    facts = tuple(replace(one.facts, page=page) for page, one in enumerate(sheets, 1))
    return replace(found, observations=tuple(seen), pages=facts, relatives=relatives)


def decided(*sheets, listed=LISTED, references=None, **more):
    by_hash = {reference_hash(text): rows for text, rows in (references or {}).items()}
    return recommend(file(*sheets, **more), ListSnapshot(listed, references=by_hash))


def fates(*sheets, **more):
    """For each page: the AWB that it is filed under, why it is open, or how it is left out."""
    documents = decided(*sheets, **more).documents
    fate = {
        page: one.awb if one.disposition is Disposition.FILED else one.reason or one.disposition
        for one in documents
        for page in one.pages
    }
    return [fate[page] for page in range(1, len(sheets) + 1)]


def ties(*sheets, **more):
    return [one.tie and one.tie.kind for one in decided(*sheets, **more).documents]
