# `forecourt up` serves these deployments, and `forecourt pool deploy` gives them to a work pool.
# Both fill in the two variables from the chosen hour and the machine's time zone.
name: forecourt

# Every worker has Forecourt installed, so there is no code to fetch.
build: null
push: null
pull: []

definitions:
  pool: &pool
    name: forecourt

deployments:
  - name: crawl-and-review
    entrypoint: flows.daily.daily
    description: Crawl every search, derive history, rate, check drift and retrain if that is due.
    work_pool: *pool
    schedules:
      - slug: daily
        cron: "{{ $FORECOURT_DAILY_CRON }}"
        timezone: "{{ $FORECOURT_TIME_ZONE }}"

  - name: train-a-model
    entrypoint: flows.retrain.retrain
    description: Train new models for a market, and promote them if they are no worse.
    work_pool: *pool

  - name: write-the-report
    entrypoint: flows.report.report
    description: Write the market report.
    work_pool: *pool

  - name: look-for-silence
    entrypoint: flows.watchdog.watchdog
    description: Notify of searches that have been silent for 36 hours, and of runs that were lost.
    work_pool: *pool
    schedules:
      - slug: watchdog
        cron: "30 */4 * * *"
        timezone: "{{ $FORECOURT_TIME_ZONE }}"
