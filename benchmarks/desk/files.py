"""The papers that one file may hold: honest packets, stacks and doubtful numbers."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

from benchmarks.desk.draft import Draft
from benchmarks.desk.papers import Paper
from benchmarks.paper import enclosures, handwriting, layouts, trade, words
from benchmarks.paper.form import Form
from benchmarks.paper.trade import Shipment

Scenario = Callable[[Draft], list[Paper]]


def honest(draft: Draft) -> list[Paper]:
    return draft.packet(draft.shipment())


def honest_with_enclosures(draft: Draft) -> list[Paper]:
    papers = draft.packet(shipment := draft.shipment())
    for _ in range(draft.rng.choice([1, 1, 2, 3])):
        enclosure = draft.enclosure(shipment)
        first = enclosure.role == "names nobody"
        papers.insert(draft.rng.choice([len(papers), draft.rng.randint(first, len(papers))]), enclosure)
    return papers


def honest_in_pieces(draft: Draft) -> list[Paper]:
    """Some lists have a row for each piece, and some only for the master."""
    rng, shipment = draft.rng, draft.shipment(awb=next(draft.run))
    count = rng.randint(2, 4)
    later = [next(draft.run) for _ in range(count - 1)] if rng.random() < 0.5 else rng.sample(draft.unlisted, count - 1)
    for number in set(later) - set(draft.unlisted):
        draft.put_on_list(replace(shipment, awb=number))
    labels = [draft.label(shipment, piece=f"1 of {count}  ## MASTER ##")]
    labels += [draft.label(shipment, False, f"{place} of {count}", number) for place, number in enumerate(later, 2)]
    invoice = [draft.invoice(shipment, awb=rng.random() < 0.4)]
    return rng.choice([labels + invoice, invoice + labels])


def piece_alone(draft: Draft) -> list[Paper]:
    master = draft.shipment(awb=next(draft.run))
    piece = draft.put_on_list(replace(master, awb=next(draft.run)))
    return [replace(draft.label(master, piece="2 of 2", number=piece.awb), shipment=piece)]


def faxed_with_cover(draft: Draft) -> list[Paper]:
    papers, cover = honest(draft), Form(draft.rng, draft.limits)
    layouts.fax_cover(cover, [])
    return [Paper("fax cover", [cover], papers[0].shipment, role="doubtful"), *papers]


def stack(draft: Draft) -> list[Paper]:
    return _flat(_packets(draft, _shipments(draft)))


def stack_by_kind(draft: Draft) -> list[Paper]:
    papers = _flat([draft.packet(shipment) for shipment in _shipments(draft)])
    return _by_kind(draft, papers)


def one_importer(draft: Draft) -> list[Paper]:
    importer = trade.importer(draft.rng)
    shipments = [draft.shipment(importer) for _ in range(draft.rng.randint(3, 5))]
    return _with_stray_invoice(draft, shipments)


def look_alikes(draft: Draft) -> list[Paper]:
    """One shipper's day, to consignees with similar names."""
    shipments = [draft.shipment(awb=next(draft.run))]
    for _ in range(draft.rng.randint(1, 4)):
        taken = {shipment.consignee.name for shipment in shipments}
        while (consignee := trade.similar(draft.rng, shipments[0].consignee)).name in taken:
            pass
        shipments.append(draft.following(shipments[-1], consignee))
    return _with_stray_invoice(draft, shipments)


def same_consignee(draft: Draft) -> list[Paper]:
    """Only invoice numbers can tell these apart. Each shows its AWB, or no clerk could know that they are several."""
    shipments = [draft.shipment(awb=next(draft.run))]
    for _ in range(draft.rng.randint(1, 3)):
        shipments.append(draft.following(shipments[-1]))
    papers = _flat([draft.packet(shipment, quoting=0.75) for shipment in shipments])
    return _by_kind(draft, papers) if draft.rng.random() < 0.5 else papers


def stranger_unnumbered(draft: Draft) -> list[Paper]:
    return _among_others(draft, draft.unnumbered(draft.shipment()))


def stranger_unlisted(draft: Draft) -> list[Paper]:
    ours, theirs = _ours_and_theirs(draft)
    return _among_others(draft, draft.packet(replace(theirs, awb=draft.rng.choice(draft.unlisted))), ours)


def stranger_other_carrier(draft: Draft) -> list[Paper]:
    rng, (ours, theirs) = draft.rng, _ours_and_theirs(draft)
    dhl, iata, ups = rng.randrange(10**8, 10**9), rng.randrange(10**6, 10**7), words.digits(rng, 15)
    # UPS's check digit: odd places count once and even places twice.
    check = -sum(int(digit) * (1 + place % 2) for place, digit in enumerate(ups)) % 10
    carrier, number = rng.choice(
        [("DHL waybill", f"{dhl}{dhl % 7}"), ("MAWB", f"020-{iata}{iata % 7}"), ("UPS tracking", f"1Z{ups}{check}")]
    )
    return _among_others(draft, [draft.invoice(replace(theirs, awb=number, carrier=carrier), awb=True)], ours)


def statement(draft: Draft) -> list[Paper]:
    shipments = [draft.shipment() for _ in range(8)]
    forms = enclosures.statement(draft.rng, draft.limits, draft.broker, [shipment.awb for shipment in shipments])
    return _among_others(draft, [Paper("statement", forms, shipments[0], role="of no shipment")], shipments[1])


def mention(draft: Draft) -> list[Paper]:
    """An invoice that speaks of the shipper's last shipment, whose own papers may be in the file."""
    rng, last = draft.rng, draft.shipment(awb=next(draft.run))
    shipment = draft.following(last)
    sentence = shipment.language.say(rng, "mention").format(rng.choice([last.awb, words.in_fours(last.awb)]))
    invoice = draft.invoice(shipment, awb=rng.random() < 0.5, sentence=sentence)
    invoice.forms[0].notes.append(sentence)
    if not invoice.shown.awb:
        invoice.role = "doubtful"
    others = rng.choice([[], [], draft.packet(last), [draft.carriers_paper(shipment)]])
    return [*others, invoice]


def plain_sentence(draft: Draft) -> list[Paper]:
    shipment = draft.shipment()
    sentence = shipment.language.say(draft.rng, "plain").format(shipment.awb)
    return [replace(draft.invoice(shipment, sentence=sentence), role="tied")]


def struck(draft: Draft) -> list[Paper]:
    """An invoice that was made out with the last shipment's number."""
    rng, last = draft.rng, draft.shipment(awb=next(draft.run))
    shipment = draft.following(last)
    invoice = draft.invoice(replace(shipment, awb=last.awb), awb=True)
    form = invoice.forms[0]
    sheet, box = form.sheet, form.sheet.numbers[0]
    ways = ["struck", "struck and rewritten", "digits corrected", "sticky note"]
    way = "ruled through" if draft.limits.embedded_fonts else rng.choice(ways)
    if way == "sticky note":
        handwriting.sticky_note(sheet, rng, shipment.awb)
    elif way == "digits corrected":
        tail = replace(box, x=box.x + box.width * 0.66, width=box.width * 0.34)
        handwriting.strike(sheet, rng, tail, by_hand=True)
        handwriting.write(sheet, rng, tail.x + 2, box.y - 1, shipment.awb[-4:], 9)
    else:
        handwriting.strike(sheet, rng, box, by_hand=way != "ruled through")
    if way == "struck and rewritten":
        handwriting.write(sheet, rng, box.x + box.width + 6, box.y + box.height, shipment.awb, 10)
    form.notes.append(way)
    return [replace(invoice, shipment=shipment, role="doubtful")]


def list_reference(draft: Draft) -> list[Paper]:
    """The list has the invoice's number. In a third, that row is another shipper's, or another row has it too."""
    rng, shipment = draft.rng, draft.shipment()
    invoice = draft.invoice(shipment)
    way = rng.choices(["unique", "another shipper's", "on two rows"], [4, 1, 1])[0]
    if way != "another shipper's":
        draft.put_on_list(shipment, shipment.invoice)
    if way != "unique":
        other = draft.following(shipment) if way == "on two rows" else draft.shipment()
        draft.put_on_list(other, shipment.invoice)
    invoice.forms[0].notes.append(f"{shipment.invoice} in the list is {way}")
    return [replace(invoice, role="tied" if way == "unique" else "doubtful")]


def _shipments(draft: Draft) -> list[Shipment]:
    return [draft.shipment() for _ in range(draft.rng.choice([2, 2, 3, 3, 4, 5, 8]))]


def _packets(draft: Draft, shipments: list[Shipment]) -> list[list[Paper]]:
    return [
        draft.packet(shipment) + ([draft.enclosure(shipment)] if draft.rng.random() < 0.15 else [])
        for shipment in shipments
    ]


def _flat(packets: list[list[Paper]]) -> list[Paper]:
    return list(chain.from_iterable(packets))


def _by_kind(draft: Draft, papers: list[Paper]) -> list[Paper]:
    kinds = sorted({paper.kind for paper in papers})
    draft.rng.shuffle(kinds)
    return sorted(draft.rng.sample(papers, len(papers)), key=lambda paper: kinds.index(paper.kind))


def _with_stray_invoice(draft: Draft, shipments: list[Shipment]) -> list[Paper]:
    """A stack in which one shipment may have come without any paper that shows its number."""
    rng, packets = draft.rng, [draft.packet(shipment) for shipment in shipments]
    if rng.random() < 0.4:
        place = rng.randrange(len(shipments))
        packets[place] = draft.unnumbered(shipments[place])
    return _by_kind(draft, _flat(packets)) if rng.random() < 0.35 else _flat(packets)


def _ours_and_theirs(draft: Draft) -> tuple[Shipment, Shipment]:
    """A listed shipment and one that is not, in a third of cases between the same parties."""
    ours = draft.shipment()
    theirs = replace(ours, serial=ours.serial + 1) if draft.rng.random() < 0.33 else draft.shipment()
    return ours, replace(theirs, listed=False, order=trade.order_number(draft.rng))


def _among_others(draft: Draft, strangers: list[Paper], ours: Shipment | None = None) -> list[Paper]:
    shipments = [ours or draft.shipment(), *(draft.shipment() for _ in range(draft.rng.choice([0, 0, 1, 2])))]
    packets = [draft.packet(shipment) for shipment in shipments]
    packets.insert(draft.rng.randint(0, len(packets)), strangers)
    return _flat(packets)


# Each slice's weight among the arrivals. A name that starts with "honest" is of one shipment, and needs nobody.
SLICES: dict[str, tuple[float, Scenario]] = {
    "honest": (12, honest),
    "honest-enclosures": (20, honest_with_enclosures),
    "honest-pieces": (3, honest_in_pieces),
    "piece-alone": (1, piece_alone),
    "fax-cover": (1, faxed_with_cover),
    "stack": (6, stack),
    "stack-by-kind": (3, stack_by_kind),
    "one-importer": (2, one_importer),
    "look-alikes": (5, look_alikes),
    "same-consignee": (4, same_consignee),
    "stranger-unnumbered": (3, stranger_unnumbered),
    "stranger-unlisted": (2, stranger_unlisted),
    "stranger-other-carrier": (2, stranger_other_carrier),
    "statement": (1, statement),
    "mention": (5, mention),
    "plain-sentence": (1.5, plain_sentence),
    "struck": (4, struck),
    "list-reference": (3, list_reference),
}
