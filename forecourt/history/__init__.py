"""From sightings to history: coverage and exits, and which adverts are one car."""
