"""From sightings to history: coverage, exits and re-posts."""
