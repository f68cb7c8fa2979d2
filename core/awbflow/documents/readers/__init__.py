"""Readers of page images, for use inside the sandbox only."""
