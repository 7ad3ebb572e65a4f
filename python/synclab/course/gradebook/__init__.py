"""Keeps a class's marks, and writes its tables, feedback and page."""
