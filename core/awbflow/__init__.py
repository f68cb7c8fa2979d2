"""What the services share. No Python API is offered: see docs/architecture.md."""
