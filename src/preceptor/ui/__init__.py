"""The pages: runs, two models side by side, the triage console and the blind study."""
