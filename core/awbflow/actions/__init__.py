"""Actions: the files and messages that are queued for targets."""
