"""Finds the numbers in a file's name and in its mail's subject."""

from collections.abc import Iterator

from awbflow.domain.decisions import Caption, Observation, Source
from awbflow.domain.formats import is_valid, named
from awbflow.domain.policy import Rules
from awbflow.domain.reading import TEXT, Line
from awbflow_match.extract.digit_runs import Run
from awbflow_match.extract.finders import finders
from awbflow_match.extract.fragments import pieced_together
from awbflow_match.extract.phrases import PageText
from awbflow_match.thresholds import OBSERVING_VERSION


def in_names(name: str, subject: str | None, rules: Rules) -> list[Observation]:
    """Each is a place of its own, which the caller numbers."""
    seen = list(_in_name(name, Source.FILE_NAME, rules, is_strict=subject is not None))
    if subject:
        seen += _in_name(subject.replace("\n", ";"), Source.SUBJECT, rules, is_strict=True)
    return seen


def _in_name(name: str, source: Source, rules: Rules, *, is_strict: bool) -> Iterator[Observation]:
    """If `is_strict`, only a lone, valid number counts: mail may quote any."""
    (label_finder, run_finder), formats = finders(rules), named(rules.formats)
    line = Line(name.replace("_", " "), (0, 0, len(name), 1), TEXT)
    labels, runs = list(label_finder.on(PageText([line]))), run_finder.in_name(line, line.text)

    def follows_label(run: Run, *, is_contrary: bool) -> bool:
        near = 3 if is_contrary else 1
        return any(label.is_contrary == is_contrary and 0 <= run.start - label.end <= near for label in labels)

    if is_strict:
        values = {run.value for run in (*runs, *pieced_together([line], formats, runs))}
        runs = [run for run in runs if len(values) == 1 and not follows_label(run, is_contrary=True)]
        runs = [run for run in runs if is_valid(run.value, formats)]
    for run in runs:
        yield Observation(
            run.value,
            source,
            "name",
            OBSERVING_VERSION,
            caption=Caption.MENTION if follows_label(run, is_contrary=False) else None,
            is_prefixed=run.is_prefixed,
            is_lookalike=run.is_lookalike,
        )
