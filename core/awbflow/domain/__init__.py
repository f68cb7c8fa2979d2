"""The words and rules of the job, free of I/O."""
