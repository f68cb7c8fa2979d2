"""Submissions, their containers, and the files that are stored for them."""
