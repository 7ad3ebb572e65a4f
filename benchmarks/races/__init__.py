"""Measures `synclab races`. As a package, its modules keep apart from others of the same name."""
