"""Lineage, legal holds and erasure, which the commands, the console and retention share."""
