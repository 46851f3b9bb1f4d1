"""Watches a test run from inside its process."""
