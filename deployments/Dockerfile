# Built from the repository's root, as docker-compose.yml does.
FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/forecourt && /opt/forecourt/bin/pip install --no-cache-dir /source

FROM python:3.13-slim
# LightGBM needs the system's OpenMP library.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/forecourt forecourt
COPY --from=build /opt/forecourt /opt/forecourt
ENV PATH=/opt/forecourt/bin:$PATH FORECOURT_HOME=/var/lib/forecourt PYTHONUNBUFFERED=1
USER 10001
WORKDIR /var/lib/forecourt
CMD ["forecourt", "--help"]
