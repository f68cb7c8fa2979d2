"""Decisions, filings and cases, and the corrections that follow a new decision."""
