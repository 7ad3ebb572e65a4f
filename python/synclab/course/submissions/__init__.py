"""Finds the students in an export, and the answers among their files."""
