"""Named tuples of arrays, as steps receive them: by reference.

numba passes a tuple as all its scalars, some hundreds for those of the search. Writing out and
reading such calls was most of the time to compile. Once the steps are inlined, LLVM removes the
references again.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_cast, lower_getattr_generic, models, register_model


class Reference(types.Type):  # type: ignore[misc]
    """It lives as long as the call that made it, so no step may return one."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target.instance_class.__name__}")

    @property
    def key(self) -> Any:
        return self.target

    @property
    def mangling_args(self) -> Any:
        return "reference", (self.target,)

    def can_convert_from(self, _: Any, other: Any) -> Any:
        return Conversion.safe if other == self.target else None


def passed(kind: Any) -> Any:
    """The type in which a step receives a value."""
    if isinstance(kind, types.Integer):
        return types.int64
    named = isinstance(kind, types.BaseNamedTuple)
    if named and any(isinstance(member, types.Array) for member in kind):
        return Reference(kind)
    return types.unliteral(kind)


@register_model(Reference)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        return dict(zip(kind.target.fields, kind.target, strict=True)).get(name)


@lower_cast(types.BaseNamedTuple, Reference)  # type: ignore[untyped-decorator]
def _refer(context: Any, builder: Any, source: Any, kind: Reference, value: Any) -> Any:
    return cgutils.alloca_once_value(builder, value)


@lower_getattr_generic(Reference)  # type: ignore[untyped-decorator]
def _field(context: Any, builder: Any, kind: Reference, value: Any, name: str) -> Any:
    return builder.load(cgutils.gep_inbounds(builder, value, 0, kind.target.fields.index(name)))
