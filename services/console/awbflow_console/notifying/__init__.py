"""Tells supervisors of overdue, escalated and quarantined cases."""
