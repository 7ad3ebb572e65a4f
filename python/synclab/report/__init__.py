"""The pages and CSV files of one run, and of a comparison."""

from synclab.report.comparison_page import write_comparison
from synclab.report.run_page import Section, section_of, write_report

__all__ = ["Section", "section_of", "write_comparison", "write_report"]
