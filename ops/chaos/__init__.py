"""The chaos test: sends paperwork through a real cluster while breaking it, and checks what came out."""
