"""Loading a model, and the one fast path that scores and generates with it."""
