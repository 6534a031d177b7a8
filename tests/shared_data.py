"""Where the real adverts are. They carry no licence, so they live outside the repository."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("FORECOURT_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real adverts are not here")
