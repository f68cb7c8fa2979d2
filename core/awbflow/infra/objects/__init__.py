"""The object store port: S3 in a cluster, a folder when embedded."""
