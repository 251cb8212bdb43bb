"""The ways in for people and tools. Each one parses, calls the database once, and shows."""
