"""The awbflow command: parses options, calls the rest, and prints."""
