"""Triage decisions: a judge scores each choice on an attribute, and arithmetic picks by the target."""
