"""Readers of sites' pages and of files. They parse; they never fetch."""
