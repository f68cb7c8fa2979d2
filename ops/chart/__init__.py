"""Generates the chart's values.schema.json."""
