"""Monitor: windowed metrics and stuck submissions, from the topics. No document waits for it."""
