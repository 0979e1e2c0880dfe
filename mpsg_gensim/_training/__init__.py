"""Epochs, rounds and checkpoints."""
