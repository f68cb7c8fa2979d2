"""The console's periodic work. `awbflow run` does it too, so it imports nothing of the web."""

from collections.abc import Iterator

from awbflow.settings import Settings
from awbflow.worker.stage import Stage


def stages(settings: Settings) -> Iterator[Stage]:
    yield from ()
