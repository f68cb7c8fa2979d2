"""Ingress: turns each arriving file into a durable submission."""
