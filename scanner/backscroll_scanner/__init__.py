"""What happened: reads agents' histories into a searchable index. No Qt."""
