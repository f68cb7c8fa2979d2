"""The web console: review, the control centre and the audit trail."""
