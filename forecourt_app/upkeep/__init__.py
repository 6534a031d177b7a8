"""Keeps a market's ratings and models up to date. The flows and `Market` share it, so it needs no Prefect."""
