"""Backups, restores, recovery from a lost bus, and the check of records against objects."""
