"""The database port, PostgreSQL or SQLite: the engine, cached statements, tables and migrations."""
