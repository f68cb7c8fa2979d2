"""Takes the members out of ZIP files, PDF portfolios and mail."""
