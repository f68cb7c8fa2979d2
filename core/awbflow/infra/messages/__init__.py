"""The events that stages exchange, and their Avro encoding."""
