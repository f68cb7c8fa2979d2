"""The Avro schema of each topic, packaged so that an installed awbflow can read them."""
