"""Finds the numbers in a reading, and what the page says that each is."""
