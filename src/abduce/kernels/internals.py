"""All that leans on parts of numba that it does not promise to keep.

tests/kernels/test_internals.py names each assumption, and fails if a new numba breaks it.
"""

import hashlib
import importlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numba
from llvmlite import binding as llvm
from numba.core import caching, codegen, compiler, event, serialize, types

from abduce.kernels import child, store
from abduce.kernels.fingerprint import fingerprint

_ALWAYS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_LAYOUT = 2  # of a cached file
_SEAL_BYTES = hashlib.sha256().digest_size

Signature = tuple[Any, ...]


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """A numba function that counts no references."""
    return numba.njit(**_ALWAYS, **options)(function)


class _StepLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever inlined. It is optimised and assembled as part of each kernel."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        # numba ends by storing an address in the machine code, of which there is none.
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class _StepCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _StepLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def inlined(function: Callable[..., Any]) -> Any:
    """One that Python cannot call, that LLVM inlines, and that takes all integers as int64."""
    dispatcher = compiled(
        function, no_cpython_wrapper=True, forceinline=True, pipeline_class=_StepCompiler
    )
    resolve = dispatcher.get_call_template

    # Left alone, numba compiles the function anew for each integer type and each constant.
    def widened(kinds: Any, keywords: Any) -> Any:
        plain = [numba.int64 if isinstance(k, types.Integer) else types.unliteral(k) for k in kinds]
        return resolve(plain, keywords)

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

    def sealed(self, signature: Signature, result: Any) -> bytes:
        payload: bytes = serialize.dumps((_foreign_symbols(result.library), result._reduce()))
        return self._seal(signature, payload) + payload

    def _opened(self, signature: Signature, content: bytes) -> Any:
        seal, payload = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
        if seal != self._seal(signature, payload):
            return None
        symbols, parts = pickle.loads(payload)
        # Loading numba's registries takes a third of a small solve, for symbols that few need.
        if not all(map(llvm.address_of_symbol, symbols)):
            self.dispatcher.targetctx.refresh()
        return compiler.CompileResult._rebuild(self.dispatcher.targetctx, *parts)

    def _from_child(self, signature: Signature) -> Any:
        request = pickle.dumps((self.function.__module__, self.function.__name__, signature))
        with event.trigger_event("numba:compile", data={"dispatcher": self.dispatcher}):
            content = child.output_of(__name__, request)
        if result := self._opened(signature, content):
            store.write(self.source, self._name(signature), content)
        return result

    def load_overload(self, signature: Signature, context: Any) -> Any:
        """The compiled kernel, or None for numba to compile it."""
        for content in store.read(self.source, self._name(signature)):
            if result := self._opened(signature, content):
                return result
        return self._from_child(signature) if child.wanted() else None

    def save_overload(self, signature: Signature, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # addresses, which hold in this process alone
            store.write(self.source, self._name(signature), self.sealed(signature, result))


def _compile_for_parent(request: bytes) -> bytes:
    module, name, signature = pickle.loads(request)
    dispatcher = getattr(importlib.import_module(module), name)
    cache, dispatcher._cache = dispatcher._cache, caching.NullCache()
    dispatcher.compile(signature)
    content: bytes = cache.sealed(signature, dispatcher.overloads[signature])
    return content


if __name__ == "__main__":
    sys.stdout.buffer.write(_compile_for_parent(bytes.fromhex(sys.argv[1])))
