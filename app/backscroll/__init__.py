"""Find, read and resume your conversations with coding agents."""
