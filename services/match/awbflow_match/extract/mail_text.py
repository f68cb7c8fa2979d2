"""Makes the evidence of a mail's printed text. Its pages are not searched, since they show the quoted thread too."""

from collections.abc import Sequence
from dataclasses import replace

from awbflow.domain.decisions import Observation, PageKind
from awbflow.domain.policy import Rules
from awbflow.domain.reading import Reading
from awbflow_match.evidence import Evidence, FileSummary
from awbflow_match.page_facts import PageFacts, Paging


def evidence_of(from_names: Sequence[Observation], rendered: Reading, rules: Rules, mails: tuple[str, ...]) -> Evidence:
    count = len(rendered.pages)
    pages = tuple(PageFacts(page, PageKind.LETTER, page == 1, Paging(page, count)) for page in range(1, count + 1))
    survey = FileSummary(rules, rendered.readers, (PageKind.LETTER,) * count, (), rendered.depth, None, ())
    seen = tuple(replace(one, place=place) for place, one in enumerate(from_names))
    return Evidence(replace(survey, mails=mails, is_mail_text=True), seen, pages)
