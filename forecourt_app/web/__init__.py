"""The web page and the JSON API. They show what forecourt_app.answers gives, and import no Prefect."""
