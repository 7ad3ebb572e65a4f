"""Builds and runs an answer with its checks, and gives it a mark."""
