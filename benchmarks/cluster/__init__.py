"""`make bench`: what the cluster form costs, on real servers."""
