"""Giving a sheet back with columns added."""
