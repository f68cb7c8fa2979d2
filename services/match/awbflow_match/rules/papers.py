"""A document as it was cut from its file, with what its pages say, before anything is decided of it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from awbflow.domain.decisions import PageKind
from awbflow.domain.references import reference_key
from awbflow_match.page_facts import Cover, PageFacts, Party, Reference, ReferenceKind
from awbflow_match.rules.parties import RECEIVERS, SENDERS, Comparison, compare, is_plain, principals
from awbflow_match.thresholds import MOST_PARTIES

CARRIERS_PAPERS = (PageKind.LABEL, PageKind.WAYBILL)
SHIPPERS_PAPERS = (PageKind.INVOICE, PageKind.PACKING_LIST, PageKind.CCD)
MAIN_PAPERS = (*CARRIERS_PAPERS, *SHIPPERS_PAPERS)
"""Each is about one shipment, so it needs a tie of its own. Other kinds are supporting papers."""

_compare = lru_cache(maxsize=16_384)(compare)


@dataclass(frozen=True, eq=False)
class Paper:
    facts: tuple[PageFacts, ...]
    submission: str | None = None
    """None in the file that is being decided."""

    @cached_property
    def pages(self) -> tuple[int, ...]:
        return tuple(one.page for one in self.facts)

    @cached_property
    def kind(self) -> PageKind:
        return self.facts[0].kind

    @property
    def cover(self) -> Cover | None:
        return self.facts[0].cover if len(self.facts) == 1 else None

    @cached_property
    def parties(self) -> tuple[Party, ...]:
        return tuple(dict.fromkeys(party for one in self.facts for party in one.parties))[:MOST_PARTIES]

    @cached_property
    def references(self) -> tuple[Reference, ...]:
        return tuple(dict.fromkeys(reference for one in self.facts for reference in one.references))

    @cached_property
    def invoices(self) -> dict[str, bool]:
        """The keys of its invoice numbers, each with whether it was read without doubt."""
        found = sorted((one.is_sure, one.value) for one in self.references if one.kind is ReferenceKind.INVOICE)
        return {reference_key(value): is_sure for is_sure, value in found}

    @cached_property
    def reference_keys(self) -> set[str]:
        return {reference_key(one.value) for one in self.references}

    @cached_property
    def orders(self) -> set[str]:
        return {reference_key(one.value) for one in self.references if one.kind is ReferenceKind.ORDER}

    @property
    def other_numbers(self) -> list[str]:
        return [number for one in self.facts for number in one.other_numbers]

    @cached_property
    def is_exact(self) -> bool:
        return all(one.is_exact for one in self.facts)

    @property
    def names_nobody(self) -> bool:
        return not self.invoices and not any(map(is_plain, self.parties))

    @cached_property
    def has_both_sides(self) -> bool:
        """Whether it names a sender and a receiver, or two parties that may be those."""
        named = [one.role for one in principals(self.parties) if is_plain(one)]
        return len(named) > 1 and not {*named} <= SENDERS and not {*named} <= RECEIVERS

    @property
    def is_fragment(self) -> bool:
        """Whether it starts at a later page of some document."""
        return (paging := self.facts[0].paging) is not None and paging.number > 1

    def compared_with(self, other: "Paper") -> Comparison:
        return _compare(self.parties, other.parties, is_exact=self.is_exact and other.is_exact)
