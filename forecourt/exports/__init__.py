"""The tables that analysts export, and their dictionary."""
