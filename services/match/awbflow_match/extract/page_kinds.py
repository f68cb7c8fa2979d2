"""What kind of paper a page is, where its heading or its captions say so."""

from awbflow.domain.decisions import PageKind
from awbflow_match.extract import layout
from awbflow_match.extract.field_labels import ending_of
from awbflow_match.extract.phrases import PageText, Phrases
from awbflow_match.extract.vocabulary import HEADINGS

_HEADINGS = Phrases(HEADINGS)
_MOST_OTHER_WORDS = 5


def kind_of(page: PageText, *, has_label_captions: bool, has_barcode: bool) -> PageKind:
    """The largest heading decides, since an invoice may well mention its waybill."""
    headings = []
    for found in _HEADINGS.find(page):
        line = page.lines[found.line]
        end, has_word, has_mark = ending_of(line.text, found.end)
        others = f"{line.text[: found.start]} {line.text[end:]}".split()
        is_caption = has_word or has_mark
        is_for_number = found.meaning is PageKind.WAYBILL and (is_caption or any(word.isdigit() for word in others))
        is_on_label = has_label_captions and found.meaning is not PageKind.WAYBILL
        is_short = sum(word.isalpha() for word in others) <= _MOST_OTHER_WORDS
        if is_short and not is_for_number and not (is_caption and is_on_label):
            headings.append((not is_caption, round(layout.em(line)), -found.line, found.meaning))
    if headings:
        return max(headings)[-1]
    return PageKind.LABEL if has_label_captions or has_barcode else PageKind.OTHER
