"""This machine: its clock, child processes, lock files and notifications."""
