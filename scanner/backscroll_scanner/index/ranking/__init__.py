"""Best match: a shortlist from the indexes alone, and then a close reading of its best chunks."""
