"""From raw documents to a corpus: repair, filter, decontaminate, scrub and remove duplicates."""
