"""Resumable uploads, by the tus protocol 1.0. Any replica can continue what another began."""
