"""The paper's applications: dates, communities and URL annotation."""
