"""Turns the catalog's panels into image files, and timelines into traces."""

from synclab.draw.sheets import Sheet, save_all, sheets_of
from synclab.draw.traces import write_traces

__all__ = ["Sheet", "save_all", "sheets_of", "write_traces"]
