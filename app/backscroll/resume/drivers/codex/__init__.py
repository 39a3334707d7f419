"""Drives the user's own Codex, through `codex app-server`."""

AGENT = "codex"
