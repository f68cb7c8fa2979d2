"""Moves events from the outbox table to the bus."""
