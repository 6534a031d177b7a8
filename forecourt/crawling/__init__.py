"""The polite client and paging."""
