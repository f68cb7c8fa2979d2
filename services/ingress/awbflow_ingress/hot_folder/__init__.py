"""Sites' hot folders."""
