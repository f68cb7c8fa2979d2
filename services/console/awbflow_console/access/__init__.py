"""Authentication and authorisation: accounts, sessions, passwords, single sign-on, roles and emergency access."""
