"""Senses in other libraries: `spacy`, `sklearn` and TensorBoard's `projector`, a module each."""
