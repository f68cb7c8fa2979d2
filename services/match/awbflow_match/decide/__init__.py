"""Applies the rules and records the decision."""
