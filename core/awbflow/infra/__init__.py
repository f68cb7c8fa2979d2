"""Plumbing that knows no feature: settings, the ports, messages, encryption, telemetry and the sandbox."""
