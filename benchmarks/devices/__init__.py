"""The machines that paperwork passes through, and the files they write."""
