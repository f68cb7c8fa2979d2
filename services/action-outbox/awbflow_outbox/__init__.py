"""Action-outbox: delivers files and messages to their targets."""
