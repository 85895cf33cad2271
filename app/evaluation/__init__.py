"""Comparing models on a user's log."""
