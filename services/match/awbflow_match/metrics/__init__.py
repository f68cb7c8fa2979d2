"""Prometheus metrics counted from the database. Match counts them, since it runs wherever files are decided."""
