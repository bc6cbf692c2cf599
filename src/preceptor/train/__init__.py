"""The training loop, its objectives, and preference pairs."""
