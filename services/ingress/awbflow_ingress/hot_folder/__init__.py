"""Takes the files that are dropped into sites' hot folders."""
