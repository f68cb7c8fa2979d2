"""Batch: packs kept pages behind barcode covers and builds the print files."""
