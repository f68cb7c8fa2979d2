"""Two pages laid over each other: whether they are the same, and where not. It runs in the sandbox."""
