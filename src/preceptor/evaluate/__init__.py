"""Examining models and comparing them."""
