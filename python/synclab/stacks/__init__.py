"""Turns a call stack into a place: the user's own line, and the library call beneath it."""
