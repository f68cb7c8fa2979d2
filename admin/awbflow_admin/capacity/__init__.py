"""Capacity planning: from a volume and measured costs to cores, replicas, partitions, storage and reviewers."""
