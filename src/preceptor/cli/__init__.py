"""Thin commands. They import torch lazily, so that help and mistakes in files come at once."""
