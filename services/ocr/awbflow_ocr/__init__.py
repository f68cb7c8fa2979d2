"""OCR: reads the pages that text extraction cannot."""
