"""The one loop that drives every stage."""
