"""Adds the DHL piece ids that a page shows to its facts. They are references, and never a shipment's number."""

from collections.abc import Sequence
from dataclasses import replace

from awbflow.domain.formats import DHL, NumberFormat, format_of
from awbflow.domain.long_forms import is_piece_id, piece_ids
from awbflow.domain.reading import BARCODE, TEXT, Line
from awbflow_match.page_facts import PageFacts, Reference, ReferenceKind

_MOST = 50


def with_pieces(facts: PageFacts, lines: Sequence[Line], formats: Sequence[NumberFormat]) -> PageFacts:
    """At a site that handles neither DHL nor a pattern for them, they are also another carrier's numbers."""
    found = [(piece, line.reader) for line in lines if not line.hidden for piece, _ in piece_ids(line.text)]
    if not found:
        return facts
    # Ids are consecutive and have no check digit, so an optical reading is never sure.
    exact = {piece for piece, reader in found if reader in (BARCODE, TEXT)}
    pieces = sorted(exact or {piece for piece, _ in found})[:_MOST]
    spellings = [(piece, f"J{piece}") if piece.startswith("JD") else (piece,) for piece in pieces]
    references = [Reference(ReferenceKind.OTHER, one, bool(exact)) for both in spellings for one in both]
    others = [number for number in facts.other_numbers if not is_piece_id(number)]
    if DHL not in formats and not others:
        others = [both[0] for both in spellings if not any(format_of(one, formats) for one in both)][:1]
    return replace(facts, references=(*facts.references, *references), other_numbers=tuple(others))
