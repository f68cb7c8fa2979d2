"""Draws practice pages and trains the line finder and the spotter on them. Run it with `make train`."""
