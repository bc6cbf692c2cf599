"""Whether an answer is true to its sources, claim by claim."""
