"""English rules that read an open-ended answer: evasion, escalation and stance."""
