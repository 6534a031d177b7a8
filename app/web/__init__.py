"""The web page and the JSON API. They show what app.answers gives, and import no Prefect."""
