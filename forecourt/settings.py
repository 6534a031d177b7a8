"""Settings, read from FORECOURT_* environment variables."""

import os
from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

# PostgreSQL refuses to run as root, and the account that runs it instead cannot read /root.
ROOT_HOME = Path("/var/lib/forecourt")


def is_root() -> bool:
    return os.geteuid() == 0


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FORECOURT_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: ROOT_HOME if is_root() else user_data_path("forecourt"))
    database_url: SecretStr | None = None
    # Apprise URLs, separated by spaces or commas. They often hold tokens.
    notify: SecretStr | None = None
    # Needed to serve the web page on any address but loopback.
    web_password: SecretStr | None = None
    # Hosts that are not public, and that an address given through the web may name all the same.
    web_private_hosts: str = ""

    # Set by Forecourt for its own processes, once `home` is the demo's.
    in_demo: bool = False

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()

    @property
    def private_hosts(self) -> list[str]:
        return self.web_private_hosts.lower().replace(",", " ").split()

    @property
    def real_home(self) -> Path:
        return self.home.parent if self.in_demo else self.home

    @property
    def prefect_address_file(self) -> Path:
        """Where `forecourt up` announces its Prefect API's address."""
        return self.home / "prefect" / "api-url"

    @property
    def schedule_file(self) -> Path:
        """Where `forecourt up` announces that it runs the daily schedule."""
        return self.home / "run" / "schedule"

    def folder(self, name: str) -> Path:
        """A private folder in the home, made if need be."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.home / name).mkdir(mode=0o700, exist_ok=True)
        return self.home / name
