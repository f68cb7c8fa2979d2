"""The audit trail's pages and exports."""
