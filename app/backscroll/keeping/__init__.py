"""Copies of threads that outlive their originals."""
