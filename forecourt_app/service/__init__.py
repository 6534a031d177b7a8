"""`up`: its supervisor, its ports and its child services."""
