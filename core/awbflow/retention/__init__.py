"""Legal holds, erasure, batch cleanup and restore checkpoints, which commands, console and retention share."""
