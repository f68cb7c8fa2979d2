"""Transcripts and model tagging, which no document waits for."""
