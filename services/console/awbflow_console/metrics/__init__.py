"""Prometheus metrics counted from the database. They are counted here since the console is on no document's path."""
