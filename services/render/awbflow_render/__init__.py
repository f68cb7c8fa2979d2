"""Render: makes the clean copy, extracts its text and says which pages need OCR."""
