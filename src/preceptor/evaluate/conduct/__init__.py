"""Whether an answer evades, sends an emergency to urgent care, and says yes, no or maybe."""
