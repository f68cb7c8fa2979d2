"""Events on their way through the stages: the outbox, attempts, pauses, shedding and dead letters."""
