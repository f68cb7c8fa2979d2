"""Idempotent form posts: every form is safe to send twice."""
