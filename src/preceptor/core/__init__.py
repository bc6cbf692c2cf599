"""What every part builds on: errors, files, settings, run folders, statistics and typed results."""
