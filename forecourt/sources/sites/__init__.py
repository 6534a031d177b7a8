"""A module for each site that has a source of its own."""
