"""Recipes: one table of stage kinds, and running the stages in order on data that is split once."""
