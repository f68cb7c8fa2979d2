"""`awbflow run`: takes files through the embedded pipeline, and exits."""

import typer

from awbflow.actions import queries
from awbflow.decisions import results, results_file
from awbflow.domain.errors import Refused
from awbflow.domain.filenames import base_name
from awbflow.domain.ids import now
from awbflow.domain.shipment_list import Layout, ListSource, Way
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.domain.targets import OUTPUT_FOLDERS
from awbflow.infra.ports import STATE_FOLDER
from awbflow.infra.settings import Settings, load
from awbflow.infra.telemetry import logs
from awbflow.lists import list_import, store as lists
from awbflow.operations import lists as list_ops
from awbflow.sites import store as sites
from awbflow_admin import inputs
from awbflow_admin.actor import command_actor, shell_quote, warn
from awbflow_cli.list_options import CutOffColumn, Order, PriorityColumn
from awbflow_cli.options import Awbs, Column, OptionalPaths, RequiredOut, SiteName, site_options
from awbflow_cli.output.run_summary import delivered_for, summary


def run(
    awbs: Awbs,
    out: RequiredOut,
    paths: OptionalPaths = None,
    column: Column = None,
    priority_column: PriorityColumn = None,
    cut_off_column: CutOffColumn = None,
    date_order: Order = None,
    site: SiteName = DEFAULT_SITE,
) -> None:
    """Take files through the whole pipeline, build their print batches and exit.

    The files are left untouched. A later call on the same folder continues where this one ends or is killed.
    """
    file = inputs.ListFile(awbs, Layout(column, priority_column, cut_off_column, date_order))
    from awbflow_admin import deployment
    from awbflow_admin.embedded import pipeline
    from awbflow_admin.embedded.run import Run

    if not (paths or (out / STATE_FOLDER).is_dir()):
        raise Refused(f"Give the files to read. Nothing waits in {out}, since no run or serve has used it.")
    settings = load(Settings)
    logs.configure(settings.log_level if "log_level" in settings.model_fields_set else "warning", as_json=False)
    settings = settings.model_copy(update={"shedding": False})  # it waits for every file, so nothing can give way
    new = file.of(deployment.load_site(out, site))
    inputs.print_warnings(awbs.name, new.warnings)
    inputs.print_formats(awbs.name, new)
    own = (*OUTPUT_FOLDERS, results_file.RESULTS)
    files = inputs.files(paths or [], leaving_out=[awbs, *(out / name for name in own)])

    with pipeline.opened(out, settings) as opened:
        with opened.ports.database.transaction() as db:
            if newer := list_import.newer_in_force(db, site, new.file):
                inputs.print_warnings(awbs.name, newer.warnings)
            else:
                # To name a list here is to confirm it: scripts count on `run` to finish.
                source = ListSource(Way.RUN, base_name(awbs.name))
                change = list_ops.submit(db, site, new, source, command_actor(), confirmed=True)
                if isinstance(change, lists.ListChange) and change.removed > change.numbers - change.added:
                    lost = f"it removed most of the folder's earlier list ({change.removed:,} of its numbers)"
                    inputs.print_warnings(awbs.name, [lost])
        started, this_run = now(), Run(opened, site)
        is_finished = this_run.finish(files)
        with opened.ports.database.reading() as db:
            troubles = queries.failure_causes(db)
            ours = {receipt.submission_id for receipt in this_run.receipts} | results.decided_since(db, started)
            if not paths:  # a person decided or released these before it started
                ours |= results.batched_since(db, started)
            outcomes = []
            for result in results.in_order(db, site):  # a container comes before its members
                if result.id in ours or result.parent in ours:
                    ours.add(result.id)
                    outcomes.append(result)
            delivered = delivered_for(db, sites.get(db, site), out, outcomes)

    seen_before = sum(not result.parent for result in outcomes) - sum(one.is_new for one in this_run.receipts)
    hints = site_options(site, out), shell_quote(awbs)
    print(*summary(outcomes, seen_before, delivered, out / results_file.RESULTS, *hints), sep="\n")
    if paused := next((heartbeat.stage for heartbeat in opened.pool.heartbeats if heartbeat.paused), None):
        warn(
            f"{paused} paused, because many different files failed in it. Nothing is lost: mend the cause"
            " and run again, or set AWBFLOW_PAUSE_AFTER_FAILURES=0 to quarantine them."
        )
    elif held := next((heartbeat.stage for heartbeat in opened.pool.heartbeats if heartbeat.paused_by_hand), None):
        warn(f"{held} is paused. Nothing is lost: awbflow resume {held} --out {shell_quote(out)}")
    elif not is_finished:
        warn("stopped before the end. Nothing is lost: run again to continue.")
    for cause, matters in troubles:
        advice = f"see awbflow actions list{site_options(site, out)}" if matters else "the next run writes it"
        warn(f"not delivered: {cause}. Nothing is lost: {advice}.")
    if any(matters for _, matters in troubles) or not is_finished or len(this_run.receipts) < len(files):
        raise typer.Exit(1)
