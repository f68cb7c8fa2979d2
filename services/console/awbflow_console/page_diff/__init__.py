"""Finds where two pages differ, for a person to see. It runs in the sandbox."""
