"""Makes the folders that a command has just given to a site."""

from contextlib import suppress
from pathlib import Path

from awbflow.domain.sites import DEFAULT_SITE
from awbflow.domain.targets import FolderTarget
from awbflow.operations.target_folder import TargetFolder
from awbflow_admin import deployment
from awbflow_admin.actor import warn
from awbflow_cli.options import site_options


def prepare_folders(out: Path | None, site: str, target: Path | None, inbox: Path | None = None) -> None:
    """Makes the folders and marks the target, if it can. In a cluster, only the services may be able to see them."""
    for folder in filter(None, (target, inbox)):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
    if out and target:  # now, since its share may be gone by the next run
        with deployment.connect(out) as (ports, _):
            trouble = TargetFolder(ports.database, ports.home, FolderTarget(str(target.absolute()))).trouble()
        if trouble:
            see = f"see awbflow status{site_options(DEFAULT_SITE, out)}"
            warn(f"{trouble.cause}. Deliveries of site {site} wait: {see}")
