"""`deals`, `stock` and `watch`."""

import typer

app = typer.Typer()
