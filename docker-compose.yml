# PostgreSQL, the Prefect server, a worker and the web page. docs/work-pools.md says how to start them.
name: forecourt

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # rotates its files
  security_opt: [no-new-privileges:true]

x-forecourt: &forecourt
  <<: *service
  build:
    context: .
    dockerfile: deployments/Dockerfile
  init: true

x-database: &database
  FORECOURT_DATABASE_URL: postgresql://forecourt@postgres/forecourt
  # Apart from the URL, so that it may hold any character.
  PGPASSWORD: &database-password ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
  TZ: ${TZ:-UTC}

x-prefect: &prefect
  PREFECT_API_URL: http://prefect:4200/api
  PREFECT_API_AUTH_STRING: forecourt:${FORECOURT_WEB_PASSWORD:?set FORECOURT_WEB_PASSWORD in .env}
  TZ: ${TZ:-UTC}

x-health: &health
  interval: 30s
  timeout: 10s
  start_period: 2m

services:
  postgres:
    <<: *service
    image: postgres:17
    user: postgres
    shm_size: 256m
    environment:
      POSTGRES_USER: forecourt
      POSTGRES_PASSWORD: *database-password
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      <<: *health
      # Over TCP, since the socket also answers while the cluster is still being made.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=forecourt]

  prefect:
    <<: *forecourt
    command: [forecourt, pool, server, --host=0.0.0.0, --prefect-port=4200]
    environment: *prefect
    ports: ["127.0.0.1:4200:4200"]
    volumes: [prefect:/var/lib/forecourt]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:4200/api/health').raise_for_status()"]

  deploy:
    <<: *forecourt
    restart: "no"
    command: [forecourt, pool, deploy]
    environment:
      <<: *prefect
      FORECOURT_DAILY_AT: ${FORECOURT_DAILY_AT:-}
    depends_on:
      prefect: {condition: service_healthy}

  worker:
    <<: *forecourt
    command: [forecourt, pool, work]
    environment:
      <<: [*database, *prefect]
      FORECOURT_NOTIFY: ${FORECOURT_NOTIFY:-}
      FORECOURT_WEB_PRIVATE_HOSTS: ${FORECOURT_WEB_PRIVATE_HOSTS:-}
      PREFECT_WORKER_WEBSERVER_HOST: 127.0.0.1
      PREFECT_WORKER_WEBSERVER_PORT: 8080
    depends_on:
      postgres: {condition: service_healthy}
      deploy: {condition: service_completed_successfully}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8080/health').raise_for_status()"]

  web:
    <<: *forecourt
    command: [forecourt, web, --host=0.0.0.0, --port=8000]
    environment:
      <<: [*database, *prefect]
      # Where the browser finds Prefect, which goes by another name between the containers.
      PREFECT_UI_URL: http://127.0.0.1:4200
      FORECOURT_NOTIFY: ${FORECOURT_NOTIFY:-}
      FORECOURT_WEB_PRIVATE_HOSTS: ${FORECOURT_WEB_PRIVATE_HOSTS:-}
      FORECOURT_WEB_PASSWORD: ${FORECOURT_WEB_PASSWORD:?set FORECOURT_WEB_PASSWORD in .env}
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      postgres: {condition: service_healthy}
      prefect: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/healthz').raise_for_status()"]

volumes:
  postgres:
  prefect:
