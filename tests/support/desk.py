"""A desk that takes real documents, prints them and delivers them, one step at a time."""

from functools import partial

import pymupdf

from awbflow_admin import explanations
from awbflow_batch import build_stage, open_pages
from awbflow_cli.output import explanation_text
from awbflow_outbox.delivery.plan import plan
from devstack.samples import awb, invoice
from tests.support.basics import emitted, result
from tests.support.deliveries import deliver, held
from tests.support.stages import call, flush, set_list
from tests.support.stepwise import joined

A, B, C, D = map(awb, range(1, 5))


class Desk:
    def __init__(self, station, printer, out):
        self.station, self.ports, self.out, self._printer = station, station.ports, out, printer
        self.take, self.decide = station.take, station.decide
        self._closed = self._built = self._cut = 0
        set_list(self.ports, A, B, C, D)

    def print(self):
        """What the new batches hold, as the sheet marks behind each cover's number."""
        self.station.settle()
        flush(self.ports)
        for _, event in emitted(self.ports, "batch-closed")[self._closed :]:
            call(self.ports, lambda event, work: build_stage.build(self._printer, event, work), event)
            self._closed += 1
        for _, event in emitted(self.ports, "pages-open")[self._cut :]:
            call(self.ports, partial(open_pages.copy, self._printer), event)
            self._cut += 1
        found = {}
        for _, event in emitted(self.ports, "batched")[self._built :]:
            call(self.ports, plan, event)
            self._built += 1
            for text in (one.get_text() for one in pymupdf.open(stream=self.ports.objects.read(event.pdf))):
                if "SEQ" in text:
                    sheets = found.setdefault(min((one for one in (A, B, C, D) if one in text), key=text.index), [])
                else:
                    sheets.append(int(text.partition("Sheet ")[2].partition("-")[0]))
        deliver(self.ports)
        return found

    def filed(self, submission_id):
        return {one.awb: list(one.pages) for one in result(self.ports, submission_id).filings}

    def state(self, submission_id):
        found = result(self.ports, submission_id)
        return found.status, found.reason, found.duplicate_pages

    def proposed(self, submission_id):
        return {one.awb: list(one.pages) for one in self.station.lineage(submission_id).decisions[-1].proposals}

    def explained(self, submission_id):
        return list(explanation_text.in_words(explanations.explanation_of(self.ports, "yyz", submission_id)))

    def notices(self):
        folder = self.out / "CORRECTIONS"
        return {name[:12]: text.decode() for name, text in held(folder).items()} if folder.exists() else {}


def unnumbered(*seeds):
    return joined(*(invoice(None, seed=seed) for seed in seeds))


def resaved(*pdfs):
    return joined(*pdfs, producer="another")
