"""Asks a language model for a document's type, correspondent and tags. It has no say in the AWB or in repeats."""
