"""`awbflow evaluate`: scores a release, policy or calibrator on labelled documents."""

import codecs
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer
from msgspec import structs
from rich.console import Console
from rich.progress import track

from awbflow.domain.calibration import Calibrator
from awbflow.domain.channels import Channel
from awbflow.domain.errors import Refused
from awbflow.domain.formats import named
from awbflow.domain.policy import Policy
from awbflow.domain.shipment_list import Layout
from awbflow.infra.disk import disk_refusals
from awbflow.infra.release import installed
from awbflow.infra.settings import Settings, load
from awbflow_admin import inputs, wiring
from awbflow_admin.percentages import percent
from awbflow_cli.options import AsOneJson, Column, PolicyFile, file_option, path_argument
from awbflow_cli.output.tables import print_table

if TYPE_CHECKING:
    from awbflow_admin.evaluation.report import Report

_MIN_TOUCHLESS = 0.9
_SHOWN = 10
_HEADER = ("SLICE", "DOCUMENTS", "TOUCHLESS", "WRONG", "AT-MOST", "REVIEW", "LOSS", "BRIER", "GATE")


def evaluate(
    folder: Annotated[
        Path, path_argument(metavar="LABELLED_FOLDER", help="It holds identify/, identify.csv and awbs.csv.")
    ],
    policy_file: PolicyFile = None,
    calibrator: Annotated[
        Path | None, file_option(help="From awbflow calibrate --export, in place of the policy's.")
    ] = None,
    max_wrong: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[SLICE=]SHARE", help="The most misfiled, such as 0.5% or fax=2%. Default: the policy's gate."
        ),
    ] = None,
    min_touchless: Annotated[
        list[str] | None,
        typer.Option(metavar="[SLICE=]SHARE", help=f"The least filed without a person. Default: {_MIN_TOUCHLESS:.0%}."),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail a slice too small to prove its gates.")] = False,
    channel: Annotated[Channel, typer.Option(help="Judge the files as if they came this way.")] = Channel.PATH,
    column: Column = None,
    html: Annotated[Path | None, file_option(help="Write the report there, as one page.")] = None,
    as_json: AsOneJson = False,
) -> None:
    """Judge a release, policy or calibrator on labelled documents.

    Exits with 1 if any one slice fails its gate.
    """
    from awbflow_admin.evaluation import html_report, labels, scoring
    from awbflow_admin.evaluation.gates import Gates, Threshold
    from awbflow_admin.evaluation.report import report_of
    from awbflow_admin.identify import identify_all, terms_of

    # Reading takes long, so all that can be refused is refused first.
    settings, policy = load(Settings), inputs.read_policy(policy_file) if policy_file else Policy()
    policy.check()
    installed.checked(installed.Needs.TESSERACT)
    # Blind checks are drawn by lot, and would make two evaluations differ.
    policy = structs.replace(policy, automation=structs.replace(policy.automation, blind_check_share=0))
    layout = Layout(column, priority_column="", cut_off_column="")
    shipments = inputs.ListFile(labels.table_in(folder, "awbs"), layout, policy.numbers.formats).without_site()
    policy = policy.with_formats(shipments.formats)
    terms = replace(terms_of(policy, _calibrator_in(calibrator) if calibrator else None), channel=channel)
    labelled = labels.read_folder(folder, named(policy.numbers.formats))
    slices = {label.slice for its in labelled.values() for label in its}
    most = Threshold.of(max_wrong or (), policy.automation.gate, slices)
    gates = Gates(most, Threshold.of(min_touchless or (), _MIN_TOUCHLESS, slices), strict)
    if html:
        _write(html, "")  # and no earlier report is left to pass for this one

    wiring.warn_if_no_tesseract()
    folders = inputs.files([folder / "identify"])
    files = {path: folders[path] for path in labelled}
    found = identify_all(files, shipments, terms, settings, settings.workers or wiring.cores())
    terminal = Console(stderr=True)
    shown = track(found, "Reading", len(labelled), console=terminal, transient=True, disable=not sys.stderr.isatty())
    if not (documents := list(scoring.score(labelled, shown))):
        raise Refused("Every page is labelled blank, so there is nothing to judge.")
    report = report_of(documents, terms, gates)
    if as_json:
        print(msgspec.json.encode(report).decode())
    else:
        _print(report)
    if html:
        _write(html, html_report.render(report))
    raise typer.Exit(not report.passed)


def _calibrator_in(path: Path) -> Calibrator:
    from awbflow_admin.evaluation.labels import bytes_of

    try:
        return msgspec.json.decode(bytes_of(path).removeprefix(codecs.BOM_UTF8), type=Calibrator)
    except (Refused, msgspec.DecodeError, UnicodeError) as cause:
        raise Refused(f"Cannot use {path} as a calibrator: {cause}. awbflow calibrate --export prints one.") from None


def _write(path: Path, text: str) -> None:
    with disk_refusals(f"Cannot write {path}"):
        path.write_text(text, encoding="utf-8")


def _print(report: "Report") -> None:
    rows = [
        (
            name,
            str(one.figures.documents),
            percent(one.figures.touchless_rate),
            str(one.figures.wrong),
            percent(one.figures.wrong_at_most),
            percent(one.figures.review_rate),
            f"{one.figures.expected_loss:.2f}",
            "-" if one.figures.brier is None else f"{one.figures.brier:.2g}",
            one.gate.standing,
        )
        for name, one in report.rows
    ]
    print_table(_HEADER, rows)
    print()
    for verdict in ("wrong", "missed"):
        documents = [one for one in report.documents if one.verdict == verdict]
        for one in documents[:_SHOWN]:
            print(f"{verdict:6}  {one.file}: accepted {' or '.join(one.accepted)}, but {one.in_words}")
        if rest := documents[_SHOWN:]:
            print(f"{verdict:6}  {len(rest)} more: see --html or --json")
    for name, gated in report.rows:
        if gated.gate.standing == "fails":
            print(f"{name}: {'; '.join(gated.gate.why)}.")
    print(report.conclusion)
