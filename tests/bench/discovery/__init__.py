"""Measures the search: what it finds, what that is worth, and what it costs."""
