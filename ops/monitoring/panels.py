"""What the dashboards are made of."""

from collections.abc import Mapping, Sequence

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models import common as kinds, dashboard as models

from ops.monitoring.rules import scoped

Panel = Builder[models.Panel]
_SOURCE = models.DataSourceRef(type_val="prometheus", uid="${datasource}")
_NAMESPACE = 'namespace="$namespace"'


def board(name: str, title: str, chooser: tuple[str, str], rows: Mapping[str, Sequence[Panel]]) -> dashboard.Dashboard:
    """`chooser` is a label to filter by, and a metric that has all its values."""
    label, metric = chooser
    made = (
        dashboard.Dashboard(f"awbflow / {title}")
        .uid(f"awbflow-{name}")
        .tags(["awbflow"])
        .time("now-6h", "now")
        .refresh("1m")
        .tooltip(models.DashboardCursorSync.CROSSHAIR)
        .link(dashboard.DashboardLink("awbflow").type(models.DashboardLinkType.DASHBOARDS).tags(["awbflow"]))
        .with_variable(dashboard.DatasourceVariable("datasource").id("datasource").type("prometheus"))
        .with_variable(_variable("namespace", scoped("up")))
        .with_variable(_variable(label, scoped(metric, _NAMESPACE)).multi(True).include_all(True).all_value(".*"))
    )
    for heading, panels in rows.items():
        made.with_row(dashboard.Row(heading))
        for panel in panels:
            made.with_panel(panel)
    return made


def graph(title: str, unit: str, queries: Mapping[str, str], about: str, width: int = 8) -> Panel:
    """`queries` are by their legends."""
    legend = common.VizLegendOptions().show_legend(True).display_mode(kinds.LegendDisplayMode.LIST)
    tooltip = common.VizTooltipOptions().mode(kinds.TooltipDisplayMode.MULTI).sort(kinds.SortOrder.DESCENDING)
    panel = timeseries.Panel().title(title).description(about).unit(unit).datasource(_SOURCE).span(width).height(8)
    panel.legend(legend.placement(kinds.LegendPlacement.BOTTOM)).tooltip(tooltip).axis_soft_min(0).fill_opacity(8)
    for letter, (name, query) in zip("ABCD", queries.items(), strict=False):
        panel.with_target(_query(query).ref_id(letter).legend_format(name).range())
    return panel


def figure(title: str, unit: str, query: str, about: str, colours: Mapping[float | None, str] | None = None) -> Panel:
    """`colours` are by the value at which each begins, and the first has None."""
    steps = [models.Threshold(value=value, color=colour) for value, colour in (colours or {None: "text"}).items()]
    panel = stat.Panel().title(title).description(about).unit(unit).datasource(_SOURCE).span(6).height(4)
    panel.thresholds(dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps))
    panel.reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"])).graph_mode(kinds.BigValueGraphMode.NONE)
    if unit == "percentunit":
        panel.decimals(2)
    return panel.with_target(_query(query).ref_id("A").instant())


def _query(query: str) -> prometheus.Dataquery:
    return prometheus.Dataquery().expr(scoped(query, _NAMESPACE))


def _variable(label: str, selector: str) -> dashboard.QueryVariable:
    variable = dashboard.QueryVariable(label).id(label).datasource(_SOURCE).query(f"label_values({selector}, {label})")
    return variable.refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED).sort(models.VariableSort.ALPHABETICAL_ASC)
