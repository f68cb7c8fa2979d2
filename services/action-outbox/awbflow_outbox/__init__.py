"""Action-outbox: relays committed events to the bus and delivers files to their targets."""
