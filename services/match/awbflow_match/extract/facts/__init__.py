"""Reads what a page says of itself: its kind, its count, its parties and its references."""
