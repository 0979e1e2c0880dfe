"""gensim's own tests of `KeyedVectors`, run against `MultiKeyedVectors`."""

from gensim_suite import borrow

from mpsg_gensim import MultiKeyedVectors

CASES = borrow("test_keyedvectors")
globals().update(CASES)


def test_the_borrowed_tests_use_our_class():
    case = CASES["TestKeyedVectors"]()
    case.setUp()
    assert type(case.vectors) is MultiKeyedVectors
