"""The market report's statistics."""
