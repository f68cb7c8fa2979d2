"""A shipment's documents in the archive, as pages to compare with."""
