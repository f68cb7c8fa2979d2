"""Notifies supervisors of overdue, escalated and quarantined cases, by mail and webhook."""
