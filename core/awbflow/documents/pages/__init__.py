"""Page handling, for use inside the sandbox only. No other package may import PyMuPDF."""
