"""Paperwork through a real cluster while it is being broken, and a ledger that checks what came out."""
