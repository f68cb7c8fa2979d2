"""Dedup: screens each filing for pages that its shipment already has."""
