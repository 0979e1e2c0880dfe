"""Files that are whole or untouched, and that say what is wrong with them."""
