"""Sites, with their policies, calibrators and API keys."""
