"""Benchmarks that judge an installed awbflow from outside, through its command line."""
