"""Comparing pages: a shortlist by likeness, and then proof."""
