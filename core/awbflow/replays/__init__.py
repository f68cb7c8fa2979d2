"""Replays, their items and their reports."""
