"""What kernels/internals.py assumes of numba. A failure here means that numba has changed."""

from collections import namedtuple

import numba
import numpy as np
import pytest

from abduce.kernels import store
from abduce.kernels.jit import kernel, step
from abduce.kernels.references import Reference


@pytest.fixture
def files(monkeypatch):
    kept = {}
    monkeypatch.setattr(store, "read", lambda _, name: [kept[name]] if name in kept else [])
    monkeypatch.setattr(store, "write", lambda _, name, content: kept.update({name: content}))
    return kept


@step
def doubled(number):
    return 2 * number


def total(small):
    return doubled(small[0]) + doubled(1) + doubled(small.size)


def test_numba_saves_and_loads_through_our_cache(files):
    first, second, small = kernel(total), kernel(total), np.array([5], np.int32)
    assert first(small) == 14
    assert len(files) == 1, "numba no longer calls Dispatcher._cache.save_overload"
    assert second(small) == 14
    assert second.stats.cache_hits, "numba no longer calls Dispatcher._cache.load_overload"


def test_a_step_is_compiled_once_for_all_integers(files):
    kernel(total)(np.array([5], np.int8))
    assert doubled.signatures == [(numba.int64,)], "numba no longer calls get_call_template"


def test_a_step_gets_no_machine_code_of_its_own(files):
    assert kernel(total)(np.array([5], np.int16)) == 14
    [result] = doubled.overloads.values()
    address = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
    assert not address, "numba no longer finishes a library in _finalize_final_module"


def test_kernels_count_no_references(files):
    passed_on = kernel(lambda numbers: total_of(numbers[1:]))
    assert passed_on(np.arange(3)) == 3
    [code] = passed_on.inspect_llvm().values()
    assert "@NRT_incref" not in code, "numba no longer heeds _nrt=False"
    with pytest.raises(Exception, match="NRT"):
        kernel(lambda size: np.empty(size).size)(3)


@step
def total_of(numbers):
    return numbers[0] + numbers[1]


def test_numba_functions_show_what_the_fingerprint_reads():
    from abduce.kernels.bits import lowest_bit

    assert doubled.__wrapped__ is doubled.py_func
    assert doubled.targetoptions["forceinline"]
    assert lowest_bit.__wrapped__.__module__ == "abduce.kernels.bits"


Pair = namedtuple("Pair", "numbers more")


@step
def second_of(pair):
    return pair.numbers[1] + pair.more


def test_a_step_takes_a_named_tuple_of_arrays_by_reference(files):
    twice = kernel(lambda pair: 2 * second_of(pair))
    assert twice(Pair(np.arange(3), 10)) == 22
    [[received]] = second_of.signatures
    assert isinstance(received, Reference)


def test_the_wrapper_of_a_kernel_is_not_optimised(files):
    wrapped = kernel(total)
    wrapped(np.array([5], np.uint8))
    [code] = wrapped.inspect_llvm().values()
    assert "optnone" in code, "numba no longer names its wrappers cpython::"
