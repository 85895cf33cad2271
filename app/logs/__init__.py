"""From a query log to a corpus: reading, sessions, terms."""
