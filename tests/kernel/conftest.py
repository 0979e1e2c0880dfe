import pytest

from mpsg_gensim._kernel import simd


@pytest.fixture
def use_instruction_set():
    """`simd.use`, undone after the test."""
    before = simd.active()
    yield simd.use
    simd.use(before)


@pytest.fixture(params=simd.supported())
def instruction_set(request, use_instruction_set):
    use_instruction_set(request.param)
    return request.param
