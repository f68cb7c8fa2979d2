"""Stores and loads the pages' facts. As page text they stay in the object store, for as long as the original."""

from dataclasses import replace
from functools import partial
from io import BytesIO

import msgspec

from awbflow.infra.objects import keys
from awbflow.infra.objects.port import DamagedObject, MissingObject, Objects
from awbflow.submissions.derivatives import Derivatives
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_match.evidence import Evidence
from awbflow_match.observations import Origin
from awbflow_match.page_facts import PageFacts


def key_for(site: str, sha256: str, set_id: str) -> str:
    return keys.derivative(site, sha256, f"facts-{set_id}.json")


def keep(work: UnitOfWork, origin: Origin, evidence: Evidence) -> None:
    """Stores them. Call it before the transaction opens, which records them."""
    assert origin.facts
    work.ports.objects.put(origin.facts, BytesIO(msgspec.json.encode(evidence.pages)))
    work.on_erased.append(partial(work.ports.objects.purge, origin.facts))
    work.write(partial(Derivatives(work.ports, work.site, origin.sha256).record_kept, origin.facts))


def added_to(evidence: Evidence, origin: Origin, objects: Objects) -> Evidence:
    """The evidence with its pages' facts. Raises MissingObject if they are lost, or release 0.1.0 made none."""
    if not origin.facts:
        raise MissingObject("")
    try:
        return replace(evidence, pages=msgspec.json.decode(objects.read(origin.facts), type=tuple[PageFacts, ...]))
    except msgspec.DecodeError:
        raise DamagedObject(origin.facts) from None
