"""gensim's vocabulary, stock models, memory and the portable form."""
