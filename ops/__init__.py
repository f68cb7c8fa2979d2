"""Generates and checks what SREs deploy: rules, dashboards, images and the chart. Not in the wheel."""
