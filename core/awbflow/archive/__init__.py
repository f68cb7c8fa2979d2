"""The read-only client for a site's document archive (EDM)."""
