"""Decides submissions once more, in the replay lane. Only a confirmed correction writes to production."""
