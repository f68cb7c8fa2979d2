"""One file a dashboard."""

from grafana_foundation_sdk.builders.dashboard import Dashboard

from ops.monitoring.dashboards import review, slos, stages


def every() -> dict[str, Dashboard]:
    return {"slos": slos.dashboard(), "stages": stages.dashboard(), "review": review.dashboard()}
