"""The print queue, batches and the files in PROCESSED."""
