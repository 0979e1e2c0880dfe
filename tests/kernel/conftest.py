import pytest

from mpsg_gensim._kernel import loops


@pytest.fixture
def use_instruction_set():
    """`loops.use_instruction_set`, undone after the test."""
    before = loops.instruction_set()
    yield loops.use_instruction_set
    loops.use_instruction_set(before)


@pytest.fixture(params=loops.instruction_sets())
def instruction_set(request, use_instruction_set):
    use_instruction_set(request.param)
    return request.param
