"""Text in: files and sentences, as counts and batches of word indices."""
