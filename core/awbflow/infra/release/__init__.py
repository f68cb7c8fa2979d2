"""The manifest: which artifacts make up a release, and whether this installation holds just those."""
