"""Lets a compiled function use its arguments, and their fields, without counting references to them.

The caller keeps them alive. numba would copy a NamedTuple whenever one of its fields is read, and count a
reference to every array in it on every call, which costs time both in compiling and in running.
"""

from typing import Any

from numba.core import ir, types
from numba.core.compiler_machinery import register_pass
from numba.core.ir_utils import build_definitions
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering


class _Lower(Lower):
    def pre_lower(self) -> None:
        """In the entry block, find the value of each variable that only ever names an argument or its field."""
        super().pre_lower()
        self.borrowed: dict[str, Any] = {}
        for name, (source, *others) in build_definitions(self.blocks).items():
            if others:
                continue
            if isinstance(source, ir.Arg) and self.typeof(name) == self.fndesc.argtypes[source.index]:
                self.borrowed[name] = self.fnargs[source.index]
            elif getattr(source, "op", "") == "getattr" and source.value.name in self.borrowed:
                owner = self.typeof(source.value.name)
                if isinstance(owner, types.BaseNamedTuple) and source.attr in owner.fields:
                    whole, place = self.borrowed[source.value.name], owner.fields.index(source.attr)
                    self.borrowed[name] = self.builder.extract_value(whole, place)

    def lower_inst(self, statement: Any) -> None:
        is_set = isinstance(statement, ir.Assign) and statement.target.name in self.borrowed
        is_deleted = isinstance(statement, ir.Del) and statement.value in self.borrowed
        if not (is_set or is_deleted):
            super().lower_inst(statement)

    def loadvar(self, name: str) -> Any:
        return self.borrowed[name] if name in self.borrowed else super().loadvar(name)


@register_pass(mutates_CFG=True, analysis_only=False)
class BorrowingLowering(NativeLowering):
    """Takes the place of numba's pass that translates to LLVM code."""

    _name = "robust_svar_lowering"
    lowering_class = _Lower
