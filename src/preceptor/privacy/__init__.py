"""Keeping patients out of what leaves: scrubbing, what a run remembers of its data, and the audit."""
