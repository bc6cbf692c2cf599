"""Records, the readers that make them, the catalog and splits."""
