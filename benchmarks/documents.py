"""One document and its answer, drawn from a seed and an index alone."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from benchmarks.answers import REVIEW, Case
from benchmarks.awbs import numbers
from benchmarks.devices.catalogue import DEVICES, DIGITAL, THERMAL, Device
from benchmarks.paper import layouts, ornaments, tricks
from benchmarks.paper.form import Form
from benchmarks.paper.label import label
from benchmarks.paper.sheet import LABEL

# Percentages. The three kinds with an unlisted number make a third. Plain documents are sliced by device.
KINDS = {
    "plain": 52,
    "child-label": 3,
    "unlisted": 21,
    "unlisted-second": 10.5,
    "unlisted-child": 2,
    "trap-no-number": 3,
    "trap-two-shipments": 3,
    "trap-wrong-name": 2,
    "trap-hidden-text": 2,
    "trap-pasted-picture": 1.5,
}


@dataclass
class Draft:
    """The pages of a document, before they meet its device."""

    rng: Random
    device: Device
    forms: list[Form]

    def page(self, *awbs: str) -> Form:
        form = Form(self.rng, self.device.limits)
        layout = self.rng.choices(list(layouts.WEIGHTS), list(layouts.WEIGHTS.values()))[0]
        form.notes.append(layout.__name__)
        layout(form, awbs)
        if self.rng.random() < 0.4:
            ornaments.stamp(form)
        self.forms.append(form)
        return form

    def label(self, awb: str, master: str | None = None) -> None:
        form = Form(self.rng, self.device.limits, LABEL if self.device is THERMAL else None)
        form.notes.append("label")
        label(form, awb, master)
        self.forms.append(form)

    def shipment(self, awb: str) -> None:
        if self.device is THERMAL or self.rng.random() < 0.08:
            self.label(awb)
        else:
            self.page(awb)

    def shipment_with_enclosures(self, awb: str) -> str:
        """Returns the answer. An enclosure has parties of its own, so without the number it may stay open."""
        self.shipment(awb)
        accepted = awb
        if not self.device.one_page:
            for _ in range(self.rng.choices([0, 1, 2], [88, 9, 3])[0]):
                is_numbered = self.rng.random() < 0.4
                self.page(*[awb] * is_numbered)
                accepted = accepted if is_numbered else f"{awb}|{REVIEW}"
            self.rng.shuffle(self.forms)
        return accepted

    def two_shipments(self, *awbs: str) -> bool:
        """Returns whether each has a page of its own, which may then be filed."""
        either_way = self.rng.sample(awbs, 2)
        if self.device.one_page or self.rng.random() < 0.65:
            self.page(*either_way)
            return False
        for awb in either_way:
            self.shipment(awb)
        return True


def draw(seed: int, index: int) -> tuple[Case, bytes]:
    rng = Random(f"document {seed} {index}")
    kind = rng.choices(list(KINDS), list(KINDS.values()))[0]
    devices = _devices_for(kind)
    device = rng.choices(devices, [device.weight for device in devices])[0]
    awb, other = rng.sample(numbers(seed).listed, 2)
    unlisted = rng.choice(numbers(seed).unlisted)
    if rng.random() < 0.5:
        # One shipper's consignments differ only in their last digits, so a second one can pass for a misreading.
        awb = _listed_neighbour(seed, unlisted)
        other = _listed_neighbour(seed, awb)

    draft, accepted, name = Draft(rng, device, []), REVIEW, f"doc-{index:05}"
    match kind:
        case "plain":
            accepted = draft.shipment_with_enclosures(awb)
        case "child-label":
            draft.label(accepted := awb, master=other)
        case "unlisted":
            draft.shipment_with_enclosures(unlisted)
        case "unlisted-second":
            accepted = f"{awb}|{REVIEW}" if draft.two_shipments(awb, unlisted) else REVIEW
        case "unlisted-child":
            draft.label(unlisted, master=awb)
        case "trap-no-number":
            draft.page()
        case "trap-two-shipments":
            accepted = f"{awb}|{other}|{REVIEW}" if draft.two_shipments(awb, other) else REVIEW
        case "trap-wrong-name":
            draft.shipment(awb)
            name += f" AWB {other}"
        case "trap-hidden-text":
            shown = rng.choice([awb, unlisted])
            tricks.hide_number(draft.page(shown), other if shown == awb else awb)
            accepted = awb if shown == awb else REVIEW
        case "trap-pasted-picture":
            tricks.paste_number(form := draft.page(awb), other)
            if layouts.letter.__name__ in form.notes:  # its own is in a sentence, which yields to the pasted field
                accepted = f"{other}|{REVIEW}"

    turn = 0 if device is DIGITAL else rng.choices([0, 90, 180, 270], [55, 15, 15, 15])[0]
    case = Case(
        file=f"{name}.{device.suffix}",
        slice=device.name if kind == "plain" else kind,
        accepted=accepted,
        device=device.name,
        pages=len(draft.forms),
        turn=turn,
        note=" | ".join("; ".join(form.notes) for form in draft.forms),
    )
    return case, device.write([form.sheet for form in draft.forms], rng, turn)


def _devices_for(kind: str) -> Sequence[Device]:
    if kind in ("trap-hidden-text", "trap-pasted-picture"):
        return [DIGITAL]
    if kind in ("unlisted-second", "trap-two-shipments", "trap-no-number"):
        return [device for device in DEVICES if device is not THERMAL]
    if kind in ("child-label", "unlisted-child"):
        return [*DEVICES, *[THERMAL] * 8]
    return DEVICES


def _listed_neighbour(seed: int, awb: str) -> str:
    """The listed number just before `awb`."""
    listed = numbers(seed).listed
    return listed[bisect_left(listed, awb) - 1]
