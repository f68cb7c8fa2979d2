"""`awbflow calibrate`: fits a calibrator to reviewed outcomes."""

from collections.abc import Iterator
from typing import Annotated

import typer

from awbflow.decisions import review_stats
from awbflow.domain.calibration import MIN_OUTCOMES, Tally
from awbflow.domain.ids import now
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.infra import time_args
from awbflow.sites import calibrators, policies, store as sites
from awbflow_admin import deployment
from awbflow_admin.evaluation.calibrate import Fit, SliceFit
from awbflow_admin.percentages import percent
from awbflow_cli.options import AsOneJson, OutDir, SiteName, from_option, site_options, to_option
from awbflow_cli.output.tables import json_of, print_table

_HEADER = ("SLICE", "OUTCOMES", "WRONG", "FALLS-BACK-TO", "Q", "AT-MOST", "GATE", "GOES-TO", "AUTOMATIC", "REFILED")


def calibrate(
    since: Annotated[str | None, from_option(help=f"Only what was weighed then or later. {time_args.HELP}")] = None,
    until: Annotated[str | None, to_option(help="Only what was weighed before then.")] = None,
    export: Annotated[
        str | None, typer.Option(metavar="ID", help="Fit nothing: print this calibrator, for awbflow evaluate.")
    ] = None,
    as_json: AsOneJson = False,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Fit a calibrator to what people decided in review, and store it. Nothing changes until a policy names it."""
    from awbflow_admin.evaluation import calibrate

    with deployment.connect(out) as (ports, _):
        with ports.database.reading() as db:
            zone, policy = sites.get(db, site).zone, policies.in_force(db, site, now()).policy
            if export is not None:
                print(calibrators.to_json(calibrators.get(db, site, export)), end="")
                return
            window = review_stats.Window(*(time_args.instant(one, zone) if one else None for one in (since, until)))
            in_force = calibrators.get(db, site, policy.automation.calibrator)
            calibrator, fit = calibrate.fit(review_stats.counts(db, site, window), site, policy, in_force)
        if fit.calibrator:
            with ports.database.transaction() as db:
                calibrators.save(db, calibrator, site)
                deployment.record(db, site, "calibrator.fitted", calibrator.id)
    if as_json:
        print(json_of(fit))
        return
    if fit.slices:
        print_table(_HEADER, [_row(one, is_fitted=bool(fit.calibrator)) for one in fit.slices])
        print()
    print(*_findings(fit), "", *_next_step(fit, site_options(site, out)), sep="\n")


def _row(one: SliceFit, *, is_fitted: bool) -> list[object]:
    estimate = [
        "-" if one.basis == one.slice else one.basis,
        percent(one.q),
        percent(one.wrong_at_most),
        "passes" if one.passes_gate else "fails",
        "filing" if one.accepted else "review",
    ]
    shown = estimate if is_fitted else ["-"] * len(estimate)
    return [one.slice, one.outcomes, one.wrong, *shown, one.automatic, one.refiled]


def _findings(fit: Fit) -> Iterator[str]:
    causes = ", ".join(f"{count} {reason}" for reason, count in fit.held_for.items())
    yield f"Outcomes: {fit.outcomes}{f' ({causes})' * bool(causes)}. The gate is {percent(fit.gate)}."
    if (blind := fit.blind_checks).decided:
        yield (
            f"Blind checks: {blind.wrong} wrong of {blind.decided} ({percent(blind.wrong / blind.decided)}), "
            f"and at most {percent(blind.wrong_at_most)} with 95% confidence."
        )
    else:
        yield "Blind checks: none was decided, so the error rate of automatic filing is not measured."
    if blind.waiting:
        yield f"Blind checks still waiting: {blind.waiting}. If those are the hard ones, the true rate is higher."
    if any(one.refiled for one in fit.slices):
        yield "Refiled automatic matches are not in the fit: they are only the errors that somebody noticed."
    for one in fit.slices:
        is_trusted = one.accepted or not fit.calibrator
        if is_trusted and one.slice.count("/") == 2 and Tally(one.automatic, one.refiled).is_over(fit.gate):
            yield (
                f"Warning: in {one.slice}, {one.refiled} of {one.automatic} automatic matches were refiled, "
                "which alone is over the gate. Consider leaving it out of automation.slices."
            )


def _next_step(fit: Fit, place: str) -> Iterator[str]:
    if not fit.calibrator:
        yield "Nothing was stored: a calibrator from so few outcomes would send everything to review."
        needs = f"It needs at least {MIN_OUTCOMES}, and more for a gate under 1%."
        yield f"{needs} Calibrator {fit.in_force} stays in force."
        yield f"Blind checks gather them: awbflow policy set automation.blind_check_share=0.02{place}"
    elif fit.calibrator == fit.in_force:
        yield f"Calibrator {fit.calibrator} is in force already."
    else:
        yield f"Stored calibrator {fit.calibrator}."
        yield (
            f"Of the {fit.weighed} numbers weighed, it would send {fit.held_if_published} to review "
            f"({percent(fit.held_if_published / fit.weighed)}). The one in force sends {fit.held_in_force}."
        )
        if fit.outcomes < MIN_OUTCOMES:
            yield (
                "Warning: the outcomes are few, and too many of them are wrong for any slice to pass. "
                "Check those before you publish it."
            )
        yield f"To publish it: awbflow policy set automation.calibrator={fit.calibrator}{place}"
