"""Carries out actions at their targets, in order and with retries."""
