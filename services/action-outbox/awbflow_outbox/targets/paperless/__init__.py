"""Telling paperless-ngx what became of its documents."""
