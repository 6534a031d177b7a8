"""The options that narrow listings down. Each is named as a field of `forecourt.filters.CarFilter`."""

from typing import Annotated

import typer

Word = Annotated[str | None, typer.Option(show_default=False)]
Bound = Annotated[str | None, typer.Option(metavar="NUMBER", show_default=False)]
