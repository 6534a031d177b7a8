"""The market report: its words, plots and page. The statistics are in the package above."""
