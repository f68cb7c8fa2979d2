"""Taking documents from paperless-ngx."""
