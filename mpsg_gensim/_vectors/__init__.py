"""The sense table, its queries and its files."""
