"""Windowed figures from the topics. No document waits for it."""
