"""The awbflow command, and the only code that wires several services together."""
