"""All that leans on parts of numba that it does not promise to keep.

tests/kernels/test_internals.py names each assumption, and fails if a new numba breaks it.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numba
from llvmlite import binding as llvm
from numba.core import caching, codegen, compiler, serialize, types

from abduce.kernels import ahead, store
from abduce.kernels.fingerprint import fingerprint
from abduce.kernels.references import passed
from abduce.kernels.signatures import declared

_ALWAYS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}
_LAYOUT = 2  # of a cached file
_SEAL_BYTES = hashlib.sha256().digest_size

Signature = tuple[Any, ...]


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Optimised once. numba's earlier passes prepare for reference counts, which are off."""

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            # The wrapper only unpacks arguments, but is so long that optimising it takes seconds.
            if function.name.startswith("_ZN7cpython") and function.blocks:
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        # The hot loops are vectors already. Copies of their bodies would only take time to compile.
        tuning.loop_unrolling = tuning.loop_interleaving = tuning.slp_vectorization = False
        tuning.loop_vectorization = True
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _StepLibrary(_KernelLibrary):
    """Code that is optimised and assembled only as part of each kernel."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        # numba ends by storing an address in the machine code, of which there is none.
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class _KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    library: type = _KernelLibrary

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _StepCompiler(_KernelCompiler):
    library = _StepLibrary


def compiled(function: Callable[..., Any]) -> Any:
    """A numba function that counts no references, and releases the GIL."""
    return numba.njit(**_ALWAYS, nogil=True, pipeline_class=_KernelCompiler)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """One that Python cannot call, that LLVM inlines, and that takes its arguments as `passed`."""
    options = {"no_cpython_wrapper": True, "forceinline": True, "pipeline_class": _StepCompiler}
    dispatcher = numba.njit(**_ALWAYS, **options)(function)
    resolve = dispatcher.get_call_template

    # Left alone, numba compiles the function anew for each integer type and each constant.
    def widened(kinds: Any, keywords: Any) -> Any:
        return resolve([passed(kind) for kind in kinds], keywords)

    dispatcher.get_call_template = widened
    return dispatcher


def cached(dispatcher: Any) -> Any:
    dispatcher._cache = _Cache(dispatcher)
    return dispatcher


def _fields(kind: Any) -> Any:
    """What a type's own name leaves out: the classes of its tuples, and their fields in order."""
    if not isinstance(kind, tuple | types.BaseTuple):
        return None
    own = getattr(kind, "instance_class", None), getattr(kind, "fields", None)
    return own, [_fields(member) for member in kind]


def _foreign_symbols(library: Any) -> list[str]:
    """What its machine code takes from the process."""
    module = library._final_module
    used = (*module.functions, *module.global_variables)
    return [own.name for own in used if own.is_declaration and not own.name.startswith("llvm.")]


class _Cache(caching.NullCache):  # type: ignore[misc]
    """In place of numba's own, which watches one file alone and needs a folder to write to.

    A file starts with a seal over the kernel's fingerprint and the rest of the file. A stale file
    and a damaged one both fail that check, and are compiled again.
    """

    def __init__(self, dispatcher: Any) -> None:
        self.dispatcher, self.function = dispatcher, dispatcher.py_func
        self.source = Path(self.function.__code__.co_filename)

    def _name(self, signature: Signature) -> str:
        processor = self.dispatcher.targetctx.codegen().magic_tuple()
        variant = repr((signature, processor, sys.implementation.cache_tag))
        digest = hashlib.sha256(variant.encode()).hexdigest()[:16]
        return f"{self.source.stem}.{self.function.__name__}.{digest}.nbc"

    def _seal(self, signature: Signature, payload: bytes) -> bytes:
        setting = repr((numba.__version__, _LAYOUT, self._name(signature), _fields(signature)))
        code = fingerprint(self.dispatcher, inlined)
        return hashlib.sha256(setting.encode() + code + payload).digest()

    def _opened(self, signature: Signature, content: bytes) -> Any:
        seal, payload = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
        if seal != self._seal(signature, payload):
            return None
        symbols, parts = pickle.loads(payload)
        # Loading numba's registries takes a third of a small solve, for symbols that few need.
        if not all(map(llvm.address_of_symbol, symbols)):
            self.dispatcher.targetctx.refresh()
        return compiler.CompileResult._rebuild(self.dispatcher.targetctx, *parts)

    def _stored(self, signature: Signature) -> Any:
        contents = store.read(self.source, self._name(signature))
        return next(filter(None, (self._opened(signature, own) for own in contents)), None)

    def load_overload(self, signature: Signature, context: Any) -> Any:
        """The compiled kernel, or None for numba to compile it."""
        if (result := self._stored(signature)) or self.dispatcher not in ahead.KERNELS:
            return result
        if ahead.LONGEST:
            longest = ahead.LONGEST.pop()
            if not longest._cache._stored(declared(longest.py_func)):
                ahead.start_without(longest)
        return self._stored(signature) if ahead.wait_for(self.dispatcher) else None

    def save_overload(self, signature: Signature, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # addresses, which hold in this process alone
            payload = serialize.dumps((_foreign_symbols(result.library), result._reduce()))
            sealed = self._seal(signature, payload) + payload
            store.write(self.source, self._name(signature), sealed)
