"""What the Prefect UI shows under Artifacts. Each market has one series of each kind."""

import json
import re

import pandas as pd
from prefect.artifacts import create_markdown_artifact, create_table_artifact

from forecourt.display.markdown import as_text


def publish_table(market: str, kind: str, rows: pd.DataFrame, description: str) -> None:
    # By way of JSON, since Prefect takes neither numpy's integers nor dates.
    dates = {name: rows[name].dt.strftime("%Y-%m-%d") for name in rows.select_dtypes("datetime")}
    table = json.loads(rows.assign(**dates).to_json(orient="records", double_precision=4))
    create_table_artifact(table, key=_key(market, kind), description=as_text(description))


def publish_markdown(market: str, kind: str, markdown: str) -> None:
    create_markdown_artifact(markdown, key=_key(market, kind))


def _key(market: str, kind: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", f"{market}-{kind}".lower()).strip("-")
