"""Takes out of a document what must not be printed or fetched, and says what that was."""

import re
from io import BytesIO
from xml.etree.ElementTree import Element

from awbflow.domain.containers import Skip, Skipped
from awbflow_render.office import odf

_LINKS = {
    *("text:section-source", "table:table-source", "table:cell-range-source", "table:dde-links", "office:dde-source"),
    *("text:dde-connection-decls", "draw:floating-frame", "draw:plugin", "draw:applet"),
}
_PICTURES = ("draw:image", "draw:fill-image", "style:background-image", "text:list-level-style-image")
_UNWANTED = {
    *("office:scripts", "office:event-listeners", "svg:font-face-src", "text:file-name"),
    *("text:tracked-changes", "table:tracked-changes", "text:change", "text:change-start", "text:change-end"),
}
_CLOCKS = ("text:date", "text:time")  # one that is not fixed would show our time
_DELETED_WHOLE = ("draw:", "text:note", "office:annotation", "text:line-break")
_REFERENCES = ("xlink:href", "form:image-data")
_HIDDEN_SHAPE = re.compile(rb'visibility: *hidden|\shidden="(1|true)"')
_STYLED = {"text:span": "text", "text:p": "paragraph", "text:h": "paragraph"}


def remove_unseen(document: Element, styles: odf.Styles) -> list[Skipped]:
    for frame in document.iter("draw:frame"):
        # After a drawing comes a coarser picture of it, and after a chart a preview that may be missing.
        has_chart = any(one.tag == "draw:object" and not _is_embedded_file(one) for one in frame)
        for spare in frame.findall("draw:image")[0 if has_chart else 1 :]:
            frame.remove(spare)
    skipped = list(dict.fromkeys(filter(None, (_left_out(one, styles) for one in document.iter()))))
    _remove_deleted(document)
    for frame in document.iter("draw:frame"):
        if frame.find("draw:image") is not None:  # the preview is what the sender saw
            frame[:] = [one for one in frame if not _is_embedded_file(one)]
    odf.remove_all(document, _is_unwanted)
    for one in document.iter():
        if one.get("drawooo:display") == "screen":  # the sender saw it, though it is set not to print
            del one.attrib["drawooo:display"]
        for name in _REFERENCES:
            if one.get(name) and one.tag != "text:a":
                del one.attrib[name]
    return skipped


def _remove_deleted(document: Element) -> None:
    """Accepts tracked deletions, whose text lies between two marks that may be paragraphs apart."""
    regions = (one for one in document.iter("text:changed-region") if one.find("text:deletion") is not None)
    deletions, begun, doomed = {one.get("text:id") for one in regions}, set[str | None](), set[Element]()

    def clear(one: Element) -> None:
        if (change := one.get("text:change-id")) in deletions and one.tag != "text:change":
            (begun.add if one.tag == "text:change-start" else begun.discard)(change)
        elif begun and one.tag.startswith(_DELETED_WHOLE):
            doomed.add(one)
        one.text = None if begun else one.text
        for part in one:
            clear(part)
        one.tail = None if begun else one.tail

    if deletions:
        clear(document)
        odf.remove_all(document, doomed.__contains__)


def without_hidden_shapes(word_xml: bytes) -> bytes:
    """Takes out of a part of a docx file the text boxes and pictures that Word hides, and LibreOffice would draw."""
    if not _HIDDEN_SHAPE.search(word_xml):
        return word_xml
    part = odf.read(BytesIO(word_xml))
    if not any(map(_is_hidden_shape, part.iter())):
        return word_xml
    odf.remove_all(part, _is_hidden_shape)
    odf.write(part, written := BytesIO())
    return written.getvalue()


def _is_hidden_shape(one: Element) -> bool:
    if one.tag == "w:drawing":
        return any(part.get("hidden") in ("1", "true") for place in one for part in place if part.tag == "wp:docPr")
    return one.tag.startswith("v:") and "visibility:hidden" in one.get("style", "").replace(" ", "")


def _is_unwanted(one: Element) -> bool:
    return one.tag in _UNWANTED or one.tag in _LINKS or (one.tag in _CLOCKS and one.get("text:fixed") != "true")


def _left_out(one: Element, styles: odf.Styles) -> Skipped | None:
    if one.tag in _PICTURES and one.get("xlink:href") and one.find("office:binary-data") is None:
        return Skipped("picture", Skip.LINKED_FILE)
    if _is_embedded_file(one):
        return Skipped("object", Skip.EMBEDDED_FILE)
    if one.tag == "text:deletion":
        return Skipped("text", Skip.DELETED)
    if one.tag == "presentation:notes" and _has_text(one):
        return Skipped("speaker's notes", Skip.HIDDEN)
    if one.get("drawooo:display") == "none":
        return Skipped("shape", Skip.HIDDEN)
    if one.tag == "draw:page":
        is_hidden = styles.of("drawing-page", one.get("draw:style-name")).get("presentation:visibility") == "hidden"
        return Skipped("slides", Skip.HIDDEN) if is_hidden else None
    return Skipped("text", Skip.HIDDEN) if _is_hidden_text(one, styles) else None


def _is_embedded_file(one: Element) -> bool:
    is_chart = any(part.get("office:mimetype", "").endswith("chart") for part in one)
    return one.tag == "draw:object-ole" or (one.tag == "draw:object" and not is_chart)


def _is_hidden_text(one: Element, styles: odf.Styles) -> bool:
    """LibreOffice itself leaves such text unprinted."""
    look = styles.of(_STYLED[one.tag], one.get("text:style-name")) if one.tag in _STYLED else one.attrib
    return one.get("text:is-hidden") == "true" or (look.get("text:display") == "none" and _has_text(one))


def _has_text(one: Element) -> bool:
    return any(map(str.strip, one.itertext()))
