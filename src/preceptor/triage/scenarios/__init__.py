"""Triage scenarios, attributes and targets, and the files that they come in."""
