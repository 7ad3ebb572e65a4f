"""Shows a profile: as a screen, a page and a trace, or beside another profile."""
