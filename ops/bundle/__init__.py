"""Builds and checks the offline bundle. Not in the wheel."""
