"""Fitted topic models as people use them: tables, scores and storage."""
