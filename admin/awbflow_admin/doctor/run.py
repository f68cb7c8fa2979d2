"""Runs the doctor's checks in order. One that needs what has failed is left out."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from awbflow.db import migrations
from awbflow.domain.errors import Refused, Unavailable
from awbflow.domain.sites import Site
from awbflow.infra.ports import STATE_FOLDER, Ports
from awbflow.infra.settings import ClusterSettings, Settings, load
from awbflow.infra.telemetry import logs
from awbflow.sites import store as sites
from awbflow_admin.actor import shell_quote
from awbflow_admin.doctor import dependencies, machine, site_checks, variables
from awbflow_admin.doctor.findings import Finding, Level, guarded, ok
from awbflow_admin.status_storage import disk_space_warning
from awbflow_admin.wiring import Service
from awbflow_monitor.settings import MonitorSettings

_SETTINGS = "Correct it in the environment. docs/settings.md describes each."


def examine(home: Path | None, service: Service | None) -> Iterator[Finding]:
    logs.configure("error", as_json=False)
    try:
        settings = load(Settings if home else MonitorSettings if service is Service.MONITOR else ClusterSettings)
    except Refused as refusal:
        embedded = "" if home else " For an embedded folder, give --out DIR."
        yield Finding("settings", Level.FAILED, str(refusal).removeprefix("Check the settings. "), _SETTINGS + embedded)
        yield from variables.unknown_variables(())
        return
    yield ok("settings", "Their values are valid.")
    yield from guarded("settings", _deployment(home, settings, service), _SETTINGS)
    yield from machine.examine(settings, service)


def _deployment(home: Path | None, settings: Settings, service: Service | None) -> Iterator[Finding]:
    if home and not (home / STATE_FOLDER).is_dir():
        mend = f"Check the path, or start it: awbflow serve --out {shell_quote(home)}"
        yield Finding("folder", Level.FAILED, f"{home} is not a folder that awbflow run or serve has used.", mend)
        return
    ports = Ports.cluster(settings) if isinstance(settings, ClusterSettings) else Ports.embedded(home or Path())
    with closing(ports.database):
        every = [] if service is Service.MONITOR else _sites(ports)
        secrets = [one for site in every for _, _, one in site_checks.secrets_of(site)]
        own = settings.master_key, settings.previous_master_key, settings.attestation_key, settings.release_key
        yield from variables.unknown_variables({*secrets, *filter(None, own)})
        if isinstance(settings, ClusterSettings):
            yield from variables.unknown_topic_settings(settings)
        yield from dependencies.examine(ports, settings, service)
        if home and (lack := disk_space_warning(home, settings.limits)):
            yield Finding("disk", Level.WARNING, lack, "Make room, or see awbflow batch clear and awbflow retention.")
        for site in every:
            yield from site_checks.examine(site, ports, service, is_embedded=home is not None)


def _sites(ports: Ports) -> list[Site]:
    with suppress(Unavailable):  # the database's own examination tells of it
        migrations.check(ports.database)
        with ports.database.reading() as db:
            return sites.every(db)
    return []
