"""One file a command. Each imports what it needs when it runs, so that no command pays for another's start-up."""
