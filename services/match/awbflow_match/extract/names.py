"""Finds the numbers in what speaks of a whole file: its name, folders and upload, and its mail's subject and text."""

import re
from collections.abc import Iterator
from dataclasses import replace

from awbflow.domain.decisions import Caption, Observation, Source
from awbflow.domain.families import Context
from awbflow.domain.formats import format_of, is_valid, passes_check_digit
from awbflow.domain.house_numbers import carriers_among, formats_to_read, patterns_among
from awbflow.domain.mail_wording import is_reply
from awbflow.domain.next_shipment import NEXT_SHIPMENT
from awbflow.domain.policy import Rules
from awbflow.domain.reading import TEXT, Line
from awbflow_match.extract import mail_topic, mail_wording
from awbflow_match.extract.digit_runs import Run, blanked
from awbflow_match.extract.facts.other_numbers import by_shape
from awbflow_match.extract.field_labels import Label
from awbflow_match.extract.finders import finders
from awbflow_match.extract.fragments import pieced_together
from awbflow_match.extract.phrases import PageText, capitals
from awbflow_match.extract.sentences import whose_number
from awbflow_match.extract.vocabulary import Term
from awbflow_match.thresholds import OBSERVING_VERSION

_DAY, _MONTH, _CLOCK = "(?:0[1-9]|[12][0-9]|3[01])", "(?:0[1-9]|1[0-2])", "(?:[01][0-9]|2[0-3])[0-5][0-9]"
_DATE = f"(?:20)?[0-4][0-9]{_MONTH}{_DAY}|(?:{_DAY}{_MONTH}|{_MONTH}{_DAY})(?:20)?[0-4][0-9]"
_TIMESTAMP = re.compile(
    f"(?:{_DATE}){_CLOCK}(?:[0-5][0-9])?|{_CLOCK}(?:{_DAY}{_MONTH}20[0-4][0-9]|20[0-4][0-9]{_MONTH}{_DAY})"
)
_IN_FOURS = re.compile(r"\d{4}([ -])\d{4}\1\d{4}")
_GAP = re.compile(r"\W{0,3}(?:is|ist|est|es) \W?|\W{0,3}", re.IGNORECASE)
_TOO_VAGUE = (Term.SHIPMENT, Term.CARRIER)
_LONGEST_VALUE = 40


def in_names(name: str, subject: str | None, rules: Rules, context: Context) -> list[Observation]:
    """Each is a place of its own, which the caller numbers."""
    seen = [_seen(context.given_awb, Source.UPLOAD, Caption.MENTION)] if context.given_awb else []
    seen += _in_name(name, Source.FILE_NAME, rules, must_be_valid=subject is not None)
    seen += _in_folders(context.folder or "", rules)
    in_subject = [one for line in (subject or "").splitlines() for one in _in_subject(line, rules, context)]
    paragraphs = [one for text in context.mail_texts for one in mail_wording.paragraphs(text)]
    in_text = [one for text, is_last in paragraphs for one in _in_paragraph(text, rules, is_signature=is_last)]
    if context.is_mail_text and not any(
        map(mail_topic.points_to_another, map(mail_wording.message, context.mail_texts))
    ):
        in_text = _with_topic(in_text, [text for text, is_signature in paragraphs if not is_signature], rules)
    if any(map(NEXT_SHIPMENT.search, context.mail_texts)):
        left_over = {one.value for one in in_subject if one.caption is Caption.REPLY} - {one.value for one in in_text}
        in_subject = [
            replace(one, caption=Caption.OTHER_SHIPMENT) if one.value in left_over else one for one in in_subject
        ]
    return list(dict.fromkeys([*seen, *in_subject, *in_text]))


def _in_name(name: str, source: Source, rules: Rules, *, must_be_valid: bool) -> list[Observation]:
    """Where any reference may stand, a number `must_be_valid`, and one that runs on into others ties nothing."""
    text = _Text(name.replace("_", " "), source, rules, is_name=True)
    if not must_be_valid:
        return [text.seen(run) for run in text.runs]
    valid = [text.seen(run) for run in text.runs if is_valid(run.value, text.formats)]
    return [_unless_ruled_out(one, Caption.SENTENCE) for one in valid] if any(text.not_whole()) else valid


def _in_folders(path: str, rules: Rules) -> list[Observation]:
    """A ZIP file may be named for several shipments, and have a folder for each."""
    seen: list[Observation] = []
    for folder in path.split("/"):
        inner = _in_name(folder, Source.FOLDER, rules, must_be_valid=True)
        is_among_them = inner and {one.value for one in inner} <= {one.value for one in seen}
        seen = inner if is_among_them else seen + inner
    return seen


def _in_subject(subject: str, rules: Rules, context: Context) -> Iterator[Observation]:
    text = _Text(subject.replace("_", " "), Source.SUBJECT, rules, is_name=True)
    caption = Caption.REPLY if context.is_reply or is_reply(subject) else None
    caption = Caption.SENTENCE if context.is_text_lost else caption  # the text might have spoken against it
    for seen in (*(text.seen(run) for run in text.runs if is_valid(run.value, text.formats)), *text.not_whole()):
        yield _unless_ruled_out(seen, caption) if caption else seen


def _in_paragraph(paragraph: str, rules: Rules, *, is_signature: bool) -> Iterator[Observation]:
    """From the sign-off on, only a captioned number counts, as in a postscript, and it ties nothing."""
    text = _Text(paragraph, Source.MAIL_TEXT, rules, is_name=False)
    for run in text.runs:
        if is_valid(run.value, text.formats) and (not is_signature or text.is_announced(run)):
            seen = text.seen(run)
            is_plain = not (is_signature or run.lead or run.trail or text.whose(run.start, run.end))
            yield seen if is_plain else _unless_ruled_out(seen, Caption.SENTENCE)
    yield from text.not_whole()


def _with_topic(seen: list[Observation], paragraphs: list[str], rules: Rules) -> list[Observation]:
    """For a mail's own text, the only shipment that it is about counts as plainly given."""
    if len(values := {one.value for one in seen if one.caption is not Caption.CONTRARY}) != 1:
        return seen
    texts = {one: _Text(one, Source.MAIL_TEXT, rules, is_name=False) for one in paragraphs}
    places = [(one, text, run) for one, text in texts.items() for run in text.runs if run.value in values]
    is_named = any(text.is_called_a_shipment(run) for _, text, run in places)
    if is_named and all(mail_topic.is_about(one, run.start, run.end) for one, _, run in places):
        return [replace(one, caption=Caption.MENTION) if one.value in values else one for one in seen]
    return seen


def _unless_ruled_out(seen: Observation, caption: Caption) -> Observation:
    is_ruled_out = seen.caption in (Caption.CONTRARY, Caption.OTHER_SHIPMENT) or (
        seen.is_lookalike and not seen.caption
    )
    return seen if is_ruled_out else replace(seen, caption=caption)


def _seen(value: str, source: Source, caption: Caption | None) -> Observation:
    return Observation(value[:_LONGEST_VALUE], source, "name", OBSERVING_VERSION, caption=caption)


class _Text:
    """A name, a subject or a paragraph, with its captions and its runs of digits."""

    def __init__(self, text: str, source: Source, rules: Rules, *, is_name: bool) -> None:
        label_finder, run_finder = finders(rules)
        self.formats, self._source, self._is_name = formats_to_read(rules.formats), source, is_name
        self._line = Line(text, (0, 0, len(text), 1), TEXT)
        self._labels = sorted(label_finder.on(PageText([self._line])), key=lambda one: one.end)
        unlabelled = blanked(text, [(one.start, one.end) for one in self._labels if not one.is_contrary])
        self._any_runs = run_finder.in_line(self._line, unlabelled, by_caption=True)
        self.runs = run_finder.in_name(self._line, text) if is_name else [one for one in self._any_runs if one.fits]

    def seen(self, run: Run) -> Observation:
        label, caption = self._label_of(run), None
        if self.whose(run.start, run.end) is Caption.OTHER_SHIPMENT:
            caption = Caption.OTHER_SHIPMENT
        elif label:
            caption = Caption.CONTRARY if label.is_contrary else Caption.MENTION
        is_lookalike = run.is_lookalike or (self._is_name and not caption and self._is_timestamp(run))
        if is_valid(run.value, patterns_among(self.formats)) and not passes_check_digit(run.value, self.formats):
            caption = None if caption is Caption.MENTION and not self.is_announced(run) else caption
            is_lookalike = run.value.isdigit() and not caption
        return replace(_seen(run.value, self._source, caption), is_prefixed=run.is_prefixed, is_lookalike=is_lookalike)

    def not_whole(self) -> Iterator[Observation]:
        """What is given as a shipment's number but is none: mistyped, cut short or another carrier's."""
        runs = [one for one in self._any_runs if self.is_announced(one) and not self._overlaps_a_valid_run(one)]
        runs += pieced_together([self._line], carriers_among(self.formats), self.runs)
        found = [(one.value, one.start, one.end) for one in runs]
        found += (one for one in by_shape(capitals(self._line.text)) if not format_of(one[0], self.formats))
        whole = {one.value for one in self.runs if is_valid(one.value, self.formats)}
        for value, start, end in found:
            if value not in whole and self.whose(start, end) is not Caption.OTHER_SHIPMENT:
                yield replace(_seen(value, self._source, Caption.MENTION), is_whole=False)

    def is_announced(self, run: Run) -> bool:
        label = self._label_of(run)
        return bool(label and not label.is_contrary and (label.is_firm or label.term not in _TOO_VAGUE))

    def is_called_a_shipment(self, run: Run) -> bool:
        """A vague caption will do only with a check digit."""
        label = self._label_of(run)
        is_called = not label.is_contrary if label else mail_topic.is_called_a_shipment(self._line.text, run.start)
        is_vouched_for = self.is_announced(run) or passes_check_digit(run.value, self.formats)
        return is_called and is_vouched_for and not (run.lead or run.trail)

    def whose(self, start: int, end: int) -> Caption | None:
        return whose_number(self._line, start, end, is_mail=True)

    def _label_of(self, run: Run) -> Label | None:
        near = (
            one for one in self._labels if one.end <= run.start and _GAP.fullmatch(self._line.text, one.end, run.start)
        )
        return max(near, key=lambda one: one.end, default=None)

    def _overlaps_a_valid_run(self, run: Run) -> bool:
        return any(
            one.start < run.end and run.start < one.end and is_valid(one.value, self.formats) for one in self.runs
        )

    def _is_timestamp(self, run: Run) -> bool:
        is_as_printed = _IN_FOURS.fullmatch(self._line.text, run.start, run.end)
        return bool(_TIMESTAMP.fullmatch(run.value)) and not (is_as_printed or run.is_prefixed)
