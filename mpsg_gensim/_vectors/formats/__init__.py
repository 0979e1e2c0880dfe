"""Vector files of other tools. Readers return plain keys and arrays."""
