"""Row sets packed 64 to a word, and the vector loops over them.

Every set is a whole number of vectors long, so the loops need no scalar tail. They are written as
LLVM vectors, which LLVM lowers to whatever the processor has: on sets of a few words, the set-up
of an auto-vectorised loop would cost more than the work.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from abduce.arrays import Bits, Mask
from abduce.kernels.jit import kernel, step, unsigned, wide

LANES, LAYERS = 8, 4
_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, LANES)

Body = Callable[[Any, Sequence[Any]], Any]


@kernel
def _words_to_line(buffer: Bits) -> int:
    return -wide(buffer.ctypes.data) % 64 // 8


def empty_sets(count: int, words: int) -> Bits:
    """Zeroed sets that start on a cache line, so that no vector load straddles two."""
    buffer = np.zeros(count * words + 8, np.uint64)
    skip = _words_to_line(buffer)
    return buffer[skip : skip + count * words].reshape(count, words)


def as_integer(rows: Mask) -> int:
    """A row set as a Python integer, with row i as bit i."""
    return int.from_bytes(np.packbits(rows, bitorder="little").tobytes(), "little")


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _arrays(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """The arrays among an intrinsic's arguments."""
    return [
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args, arguments, strict=True)
        if isinstance(kind, types.Array)
    ]


def _vector_loop(arrays: Sequence[Any], body: Body, *, stores: bool) -> tuple[Any, Any]:
    """An intrinsic of (*arrays, start, stop) that sums `body` over the words.

    With `stores`, it puts `body` in the first array, and returns 0 only if that is empty.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start, stop = arguments[-2:]
        data = [array.data for array in _arrays(context, builder, signature, arguments)]
        total = cgutils.alloca_once_value(builder, _VECTOR(None))
        with cgutils.for_range_slice(builder, start, stop, _WORD(LANES)) as (word, _):
            places = [builder.bitcast(builder.gep(p, [word]), _VECTOR.as_pointer()) for p in data]
            value = body(builder, [builder.load(p, align=8, typ=_VECTOR) for p in places])
            if stores:
                builder.store(value, places[0], align=8)
            fold = builder.or_ if stores else builder.add
            builder.store(fold(builder.load(total), value), total)
        name = f"llvm.vector.reduce.{'or' if stores else 'add'}.v{LANES}i64"
        return _call(builder, name, _WORD, builder.load(total))

    return types.int64(*arrays, types.int64, types.int64), generate


def _ones(builder: Any, vector: Any) -> Any:
    return _call(builder, f"llvm.ctpop.v{LANES}i64", _VECTOR, vector)


def _minus(builder: Any, left: Any, right: Any) -> Any:
    return builder.and_(left, builder.not_(right))


def _intrinsic(function: Callable[..., Any]) -> Callable[..., int]:
    compiled: Callable[..., int] = intrinsic(function)
    return compiled


@_intrinsic
def weigh(_: Any, rows: Any, kept: Any, mask: Any, unit: Any, start: Any, stop: Any) -> Any:
    """The rows of `rows & mask` that are not in `kept`, each counted at its word's `unit`."""

    def body(b: Any, v: Sequence[Any]) -> Any:
        return b.mul(_ones(b, b.and_(_minus(b, v[0], v[1]), v[2])), v[3])

    return _vector_loop((rows, kept, mask, unit), body, stores=False)


@_intrinsic
def count_outside(_: Any, rows: Any, kept: Any, start: Any, stop: Any) -> Any:
    """How many of `rows` are not in `kept`."""
    return _vector_loop((rows, kept), lambda b, v: _ones(b, _minus(b, *v)), stores=False)


@_intrinsic
def set_and(_: Any, out: Any, left: Any, right: Any, start: Any, stop: Any) -> Any:
    """out = left & right."""
    return _vector_loop((out, left, right), lambda b, v: b.and_(v[1], v[2]), stores=True)


@_intrinsic
def set_minus(_: Any, out: Any, left: Any, right: Any, start: Any, stop: Any) -> Any:
    """out = left & ~right."""
    return _vector_loop((out, left, right), lambda b, v: _minus(b, v[1], v[2]), stores=True)


def _in_sixths(b: Any, layers: Sequence[Any], taken: Any) -> Any:
    one, two, three = (_ones(b, b.and_(layer, taken)) for layer in layers)
    return b.add(b.add(one, two), b.shl(b.add(one, three), _VECTOR(1)))


@_intrinsic
def count_layers(_: Any, one: Any, two: Any, three: Any, kept: Any, start: Any, stop: Any) -> Any:
    """Of three nested sets' rows that are not in `kept`: 6 for each of the first, 3, and 2."""

    def body(b: Any, v: Sequence[Any]) -> Any:
        return _in_sixths(b, v[:3], b.not_(v[3]))

    return _vector_loop((one, two, three, kept), body, stores=False)


@_intrinsic
def weigh_layers(
    _: Any, one: Any, two: Any, three: Any, kept: Any, mask: Any, unit: Any, start: Any, stop: Any
) -> Any:
    """`count_layers` within `mask`, with each row counted at its word's `unit`."""

    def body(b: Any, v: Sequence[Any]) -> Any:
        return b.mul(_in_sixths(b, v[:3], _minus(b, v[4], v[3])), v[5])

    return _vector_loop((one, two, three, kept, mask, unit), body, stores=False)


def _sieve(depth: int) -> Callable[..., int]:
    """An intrinsic that sets out[k] to the rows that at most k of table[chosen[:count]] lack.

    It fills `depth` sets from the word `start` on, and keeps them in registers meanwhile.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        out, rows, table, chosen = _arrays(context, builder, signature, arguments)
        count, start, words = arguments[4], arguments[5], rows.nitems

        def vector(array: Any, index: Any, word: Any) -> Any:
            place = builder.gep(array.data, [builder.add(builder.mul(index, words), word)])
            return builder.bitcast(place, _VECTOR.as_pointer())

        layers = [cgutils.alloca_once(builder, _VECTOR) for _ in range(depth)]
        with cgutils.for_range_slice(builder, start, words, _WORD(LANES)) as (word, _):
            for layer in layers:
                builder.store(builder.load(vector(rows, _WORD(0), word), align=8), layer)
            with cgutils.for_range(builder, count) as loop:
                index = builder.load(builder.gep(chosen.data, [loop.index]))
                kept = builder.load(vector(table, index, word), align=8)
                before = [_VECTOR(None), *map(builder.load, layers)]
                for k, layer in enumerate(layers):
                    builder.store(builder.and_(before[k + 1], builder.or_(before[k], kept)), layer)
            for k, layer in enumerate(layers):
                builder.store(builder.load(layer), vector(out, _WORD(k), word), align=8)
        return _WORD(0)

    def sieve(_: Any, out: Any, rows: Any, table: Any, chosen: Any, count: Any, start: Any) -> Any:
        return types.int64(out, rows, table, chosen, types.int64, types.int64), generate

    return _intrinsic(sieve)


intersect, sieve = _sieve(1), _sieve(LAYERS)


@_intrinsic
def exact_sum(_: Any, rows: Any, weights: Any) -> Any:
    """The sum of `weights`, which has one for each slot, over `rows`."""
    eight = ir.VectorType(_WORD, 8)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        marks, values = _arrays(context, builder, signature, arguments)
        masks = builder.bitcast(marks.data, ir.IntType(8).as_pointer())
        vectors = builder.bitcast(values.data, eight.as_pointer())
        total = cgutils.alloca_once_value(builder, eight(None))
        with cgutils.for_range(builder, builder.mul(marks.nitems, _WORD(8))) as loop:
            mask = builder.load(builder.gep(masks, [loop.index]))
            taken = builder.bitcast(mask, ir.VectorType(ir.IntType(1), 8))
            vector = builder.load(builder.gep(vectors, [loop.index]), align=8)
            added = builder.add(builder.load(total), builder.select(taken, vector, eight(None)))
            builder.store(added, total)
        return _call(builder, "llvm.vector.reduce.add.v8i64", _WORD, builder.load(total))

    return types.int64(rows, weights), generate


@_intrinsic
def set_ranked(_: Any, out: Any, rows: Any, ranks: Any, least: Any, most: Any) -> Any:
    """out = those of `rows` whose rank, a byte for each slot, is from `least` to `most`."""
    byte = ir.IntType(8)
    ranks_of_word = ir.VectorType(byte, 64)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, source, ranked = _arrays(context, builder, signature, arguments)
        low, width = (
            builder.shuffle_vector(
                builder.insert_element(ranks_of_word(None), builder.trunc(value, byte), _WORD(0)),
                ranks_of_word(None),
                ir.VectorType(ir.IntType(32), 64)(None),
            )
            for value in (arguments[3], builder.sub(arguments[4], arguments[3]))
        )
        vectors = builder.bitcast(ranked.data, ranks_of_word.as_pointer())
        with cgutils.for_range(builder, target.nitems) as loop:
            vector = builder.load(builder.gep(vectors, [loop.index]), align=1)
            within = builder.icmp_unsigned("<=", builder.sub(vector, low), width)
            word = builder.load(builder.gep(source.data, [loop.index]))
            word = builder.and_(word, builder.bitcast(within, _WORD))
            builder.store(word, builder.gep(target.data, [loop.index]))
        return _WORD(0)

    return types.int64(out, rows, ranks, types.int64, types.int64), generate


@_intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that has one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.uint64), generate


@step
def copy(out: Bits, rows: Bits) -> None:
    set_and(out, rows, rows, 0, out.size)


@step
def has(rows: Bits, slot: int) -> int:
    return wide(rows[unsigned(slot >> 6)] >> unsigned(slot & 63)) & 1


@step
def add(rows: Bits, slot: int) -> None:
    rows[unsigned(slot >> 6)] |= np.uint64(1) << unsigned(slot & 63)


@step
def discard(rows: Bits, slot: int) -> None:
    rows[unsigned(slot >> 6)] &= ~(np.uint64(1) << unsigned(slot & 63))
