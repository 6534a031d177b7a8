"""Drift, model decay and the decision to retrain."""
