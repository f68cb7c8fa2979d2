"""The database port, PostgreSQL or SQLite. Each shared table is written through one module here."""
