"""Turns the labs' results into figures, verdicts and reports. It never times anything itself."""
