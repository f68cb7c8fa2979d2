"""Runs and looks after a deployment: wiring, the embedded form, status, doctor, backups and evaluation."""
