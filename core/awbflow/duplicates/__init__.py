"""What screening has found: repeats, possible duplicates and amendments."""
