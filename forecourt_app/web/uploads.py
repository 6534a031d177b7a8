"""Reading a dealer's uploaded stock list. Nothing of it is kept."""

import base64
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import UploadFile

from forecourt.errors import ForecourtError
from forecourt.sources.files.cars import CarsReading
from forecourt_app.answers.drafts import safe_name
from forecourt_app.answers.market import Market
from forecourt_app.web.guard import UPLOAD_MEGABYTES

# Beyond this a page is too long to read, and too slow to make.
MOST_CARS = 2_000
LIMITS = {"megabytes": UPLOAD_MEGABYTES, "most_cars": MOST_CARS}


def read_upload(market: Market, file: UploadFile) -> CarsReading:
    with TemporaryDirectory(prefix="forecourt-") as folder:
        path = Path(folder) / safe_name(file.filename)
        with path.open("wb") as saved:
            shutil.copyfileobj(file.file, saved)
        read = market.read(path)
    if len(read.cars) > MOST_CARS:
        raise ForecourtError(f"The page takes up to {MOST_CARS:,} cars: use the command line for more.")
    return read


def embedded(content: bytes) -> str:
    """For a download that is part of the page, since the upload is gone once it is answered."""
    return base64.b64encode(content).decode()
