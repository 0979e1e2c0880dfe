"""From text to the uses of words: one scan, one sampler, and one record of a use."""

from mpsg_gensim._uses.blocks import Block
from mpsg_gensim._uses.sample import Drawn, UseSampler
from mpsg_gensim._uses.scan import Found, Scan
from mpsg_gensim._uses.shelf import Shelf
from mpsg_gensim._uses.use import Use

__all__ = ["Block", "Drawn", "Found", "Scan", "Shelf", "Use", "UseSampler"]
