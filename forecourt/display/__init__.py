"""Figures as words, and frames as CSV, JSON and workbooks."""
