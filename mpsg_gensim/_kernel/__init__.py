"""The compiled loops. They take checked arrays, never a model, and run without the GIL."""
