"""A document's whole text, for paperless and for tagging. Reading for numbers never needs it."""
