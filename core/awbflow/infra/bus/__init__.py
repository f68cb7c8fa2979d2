"""The bus port: Kafka in a cluster, a queue in the SQLite file when embedded."""
