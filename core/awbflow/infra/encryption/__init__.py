"""Envelope encryption: a master key wraps the sites' keys, and those encrypt the objects."""
