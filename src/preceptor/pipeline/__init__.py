"""Recipes: stages in order, finished ones skipped."""
