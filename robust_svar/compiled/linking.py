"""Makes numba optimise a kernel once, with all that it calls.

Left to itself, numba optimises each function and generates its machine code, and does both again inside every
caller, at every level of nesting. Here a callee is only translated, and the kernel that Python calls does the rest.
"""

import functools
from collections.abc import Callable
from typing import Any

from llvmlite.binding import Linkage
from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.typing.templates import AbstractTemplate, infer_global

from robust_svar.compiled.portable import OPTIONS

_OPTIONS = OPTIONS | {"nopython": True, "_nrt": True}
_MOST_INLINED_BLOCKS = 25  # one huge function takes longer to compile than its parts
_leaves: set[Callable[..., Any]] = set()


class _PartLibrary(JITCodeLibrary):
    """LLVM code that is only ever linked into a kernel."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        # Once its parts are private, LLVM stops passing them the fields of a NamedTuple that they never read.
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
                if len(list(function.blocks)) > _MOST_INLINED_BLOCKS:
                    function.add_function_attribute("noinline")
        super()._optimize_final_module()


class _KernelCompiler(Compiler):
    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _KernelLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()


class _PartCompiler(Compiler):
    def define_pipelines(self) -> Any:
        state = self.state
        state.flags.no_compile = state.flags.no_cpython_wrapper = True
        state.library = _PartLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().define_pipelines()


class _Part(CPUDispatcher):
    """A function that kernels link in. It has no machine code of its own, so Python cannot call it."""

    def add_overload(self, result: Any) -> None:
        self.overloads[result.signature.args] = result._replace(entry_point=result.fndesc)
        self.targetctx.insert_user_function(result.fndesc, result.fndesc, [result.library])


@functools.cache
def _part(function: Callable[..., Any]) -> _Part:
    options = _OPTIONS | {"_nrt": function not in _leaves}
    return _Part(function, targetoptions=options, pipeline_class=_PartCompiler)


def dispatcher(function: Callable[..., Any]) -> Any:
    """The compiled function, for Python to call."""
    return CPUDispatcher(function, targetoptions=_OPTIONS, pipeline_class=_KernelCompiler)


def register(function: Callable[..., Any], choose: Callable[[Any], Callable[..., Any]]) -> None:
    """In kernels, send a call of `function` to the implementation chosen for its arguments' types."""

    class Template(AbstractTemplate):
        key = staticmethod(function)

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return types.Dispatcher(_part(choose(arguments))).get_call_type(self.context, arguments, keywords)

        def get_impl_key(self, signature: Any) -> Any:
            return _part(choose(signature.args)).get_overload(signature)

    infer_global(function, types.Function(Template))


def skip_reference_counts(function: Callable[..., Any]) -> None:
    """Compile this function without numba's memory management."""
    _leaves.add(function)
