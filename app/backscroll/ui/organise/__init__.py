"""Stars, names, tags, kept copies and exports."""
