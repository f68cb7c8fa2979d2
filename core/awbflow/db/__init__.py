"""The database engine, the tables and their migrations. Each feature keeps its own queries."""
