"""The listing record, its vocabularies, numbers and units, and plausibility."""
