"""The audit trail: recording, reading and verifying it."""
