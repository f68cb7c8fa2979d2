"""Two pages laid over each other, for dedup's proof and the console's differences. It runs in the sandbox."""
