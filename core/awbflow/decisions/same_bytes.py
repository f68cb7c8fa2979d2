"""Works out which of a file's filings hold for another with the same bytes, which may have come in another mail."""

from dataclasses import replace

from awbflow.domain.decisions import Disposition, Document, PageKind
from awbflow.domain.dispositions import Documents, is_by_a_person
from awbflow.domain.ties import TieKind
from awbflow.submissions.store import Submission

_BY_ITS_SURROUNDINGS = (TieKind.FOLDER, TieKind.SUBJECT, TieKind.MAIL_TEXT)
_BY_ITS_NAME = (TieKind.FILE_NAME, TieKind.UPLOAD)
_OF_ONE_SHIPMENT = (PageKind.LABEL, PageKind.WAYBILL, PageKind.INVOICE, PageKind.PACKING_LIST, PageKind.CCD)


def documents_for(copy: Submission, source: Submission, documents: Documents) -> Documents:
    """A file's documents, with those left open whose filing does not hold for a copy of it too.

    One safety sheet is sent with many shipments. So a copy that came with a mail, a folder or a number of its own takes
    over only what the pages show, or what a person says of a file that has a shipment's own papers.
    """
    has_surroundings = bool(copy.came_with) or copy.root_id is not None
    if (copy.parent_id, copy.context) == (source.parent_id, source.context):
        return documents

    def is_borrowed(one: Document) -> bool:
        if one.tie is None or one.disposition is not Disposition.FILED:
            return False
        if is_by_a_person(one):
            return has_surroundings and not any(other.kind in _OF_ONE_SHIPMENT for other in documents)
        is_by_name = has_surroundings and one.tie.kind in _BY_ITS_NAME
        return is_by_name or one.tie.kind in _BY_ITS_SURROUNDINGS or one.tie.submission is not None

    borrowed = {one.awb for one in documents if is_borrowed(one)}
    return tuple(replace(one, disposition=Disposition.OPEN) if one.awb in borrowed else one for one in documents)
