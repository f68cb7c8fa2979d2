"""Takes messages from IMAP mailboxes. Their bodies are stored unparsed, for render to open in its sandbox."""
