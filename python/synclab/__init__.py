"""Turns the labs' results into figures, verdicts and reports. It never times anything itself.

docs/python.md names the public interface.
"""

from synclab import paths

__version__ = "0.2.0"

# The labs' modules lie outside the package, and are imported as synclab.lab_NN_name.
__path__.append(str(paths.PLOTS))
