"""The services of docker-compose.yml, for running them as plain processes."""

import re
from pathlib import Path

import yaml

SERVICES = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())["services"]


def compose_environment(service, dotenv):
    """All that its container is given, where `.env` sets these variables."""

    def filled(found):
        name, otherwise, default = found.groups()
        return dotenv[name] if otherwise == "?" else dotenv.get(name, default)

    listed = SERVICES[service]["environment"]
    return {name: re.sub(r"\$\{(\w+):([-?])([^}]*)\}", filled, str(value)) for name, value in listed.items()}
