"""Scores for answers, and their uncertainty."""
