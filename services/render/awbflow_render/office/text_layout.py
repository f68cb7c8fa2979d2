"""Makes a text document fit to print."""

from xml.etree.ElementTree import Element

from awbflow.domain.containers import Skip, Skipped
from awbflow.domain.limits import Limits
from awbflow_render.office import odf
from awbflow_render.office.formats import check_length

_MOST_CHARACTERS_A_PAGE = 10_000


def lay_out_text(document: Element, body: Element, styles: odf.Styles, limits: Limits) -> list[Skipped]:
    paragraphs = [*body.findall("text:p"), *body.findall("text:h")]
    looks = [styles.of("paragraph", one.get("text:style-name")) for one in paragraphs]
    breaks = sum("page" in (look.get("fo:break-before"), look.get("fo:break-after")) for look in looks)
    characters = sum(len(one.text or "") + len(one.tail or "") for one in body.iter("text:span"))
    characters += sum(len(one.text or "") for one in paragraphs)
    rows = sum(len(table.findall("table:table-row")) for table in body.findall("table:table"))
    check_length(limits, lines=len(paragraphs) + rows, pages=max(breaks, characters / _MOST_CHARACTERS_A_PAGE))
    _narrow_tables(document, body, styles)
    has_chart = any(one.tag == "office:chart" for one in body.iter())  # which Writer does not draw from flat XML
    return [Skipped("chart", Skip.EMBEDDED_FILE)] if has_chart else []


def _narrow_tables(document: Element, body: Element, styles: odf.Styles) -> None:
    """Fits a table that runs off the paper, as one does that was made for a screen, between the margins."""
    pages = [one.attrib for one in document.iter("style:page-layout-properties") if one.get("fo:page-width")]
    edges = (odf.points(one["fo:page-width"]) - odf.points(one.get("fo:margin-left")) for one in pages)
    room = min(edges, default=0)  # which page a table is on is not known
    for table in body.iter("table:table"):
        look = styles.of("table", name := table.get("table:style-name"))
        if room and odf.points(look.get("style:width")) + odf.points(look.get("fo:margin-left")) > room:
            between_margins = {"table:align": "margins", "fo:margin-left": "0pt", "fo:margin-right": "0pt"}
            table.set("table:style-name", styles.variant("table", name, between_margins))
