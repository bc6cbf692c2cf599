"""The blind study: clinicians compare two answers without knowing whose they are."""
