"""paperless-ngx's REST API, as ingress, action-outbox and tagging use it."""
