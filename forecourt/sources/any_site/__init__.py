"""The reader of sites that have no source of their own."""
