"""Where the real adverts are. They carry no licence, so they live outside the repository."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("FORECOURT_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real adverts are not here")


def with_known_faults(cases, name_of, faults):
    """The cases as parameters. One that is named among the faults must fail, until its fault is mended."""
    marks = {name: pytest.mark.xfail(reason=fault, strict=True) for name, fault in faults.items()}
    return [pytest.param(case, id=name_of(case), marks=marks.get(name_of(case), ())) for case in cases]
