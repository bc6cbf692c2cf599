"""The HTML report, built from stored results only."""
