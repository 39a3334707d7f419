"""Shells, terminals and processes, on this machine and on hosts."""
