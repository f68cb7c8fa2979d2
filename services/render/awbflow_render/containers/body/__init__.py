"""A mail's body: its lines, which of them are the sender's own, and whether they are worth printing."""
