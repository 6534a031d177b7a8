"""Listings from files as their owners saved them."""
