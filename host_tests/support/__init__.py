"""Makes models for tests, and runs them on the oracle."""
