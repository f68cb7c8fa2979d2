"""Each site's list of live shipments: parsing, storing, watching and changing it."""
