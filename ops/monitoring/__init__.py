"""Generates the chart's Prometheus rules and Grafana dashboards."""
