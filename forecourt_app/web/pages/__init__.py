"""A module for each page, or pair of pages."""
