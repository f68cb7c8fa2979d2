"""The monitor's settings."""

from typing import Annotated

from pydantic import AwareDatetime, Field, PositiveInt, SecretStr

from awbflow.infra.settings import ClusterSettings
from awbflow_monitor.drift import DriftThreshold
from awbflow_monitor.windows import DAY


class MonitorSettings(ClusterSettings):
    """docs/settings.md describes each."""

    database_url: SecretStr = Field(SecretStr(""), validate_default=False)  # never opened

    monitor_stuck_seconds: Annotated[float, Field(gt=0, lt=DAY)] = 900
    monitor_max_lag_seconds: Annotated[float, Field(ge=1, le=300)] = 30
    monitor_max_waiting: PositiveInt = 500_000
    monitor_drift_min_decisions: PositiveInt = 100
    monitor_drift_rise: Annotated[float, Field(gt=0, lt=1)] = 0.05
    monitor_since: AwareDatetime | None = None

    @property
    def drift_threshold(self) -> DriftThreshold:
        return DriftThreshold(self.monitor_drift_min_decisions, self.monitor_drift_rise)
