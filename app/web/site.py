"""The whole site."""

from fastapi import FastAPI
from fastapi.responses import PlainTextResponse

from app.web.guard import HEALTH_PATH, Guard
from forecourt.settings import Settings


def create_site() -> FastAPI:
    site = FastAPI(title="Forecourt", docs_url=None, redoc_url=None)
    password = Settings().web_password
    site.add_middleware(Guard, password=password.get_secret_value() if password else None)

    @site.get(HEALTH_PATH, include_in_schema=False)
    async def is_up() -> PlainTextResponse:
        return PlainTextResponse("ok")

    return site
