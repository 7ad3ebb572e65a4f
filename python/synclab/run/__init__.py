"""Runs the labs' programs on this machine, into a run's folder."""
