"""What runs in the sandbox: opening pages, reading them and comparing them."""
