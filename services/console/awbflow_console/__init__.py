"""The web console: sign-in, review, the dashboard, controls, retention and the audit trail."""
