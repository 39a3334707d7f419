"""Where histories are, and how their files are reached."""
