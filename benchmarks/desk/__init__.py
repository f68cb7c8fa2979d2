"""A desk's day of packets, stacks, mails and ZIP files, with the right answer for every page."""
