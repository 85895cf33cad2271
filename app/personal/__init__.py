"""Suggestions and rankings for one searcher."""
