"""Search results in, labelled groups out."""
