"""Makes numba optimise a kernel once, with all that it calls.

Left to itself, numba optimises each function and generates its machine code, and does both again inside every
caller, at every level of nesting. Here a callee is only translated, and the kernel that Python calls does the rest.
"""

from collections.abc import Callable
from typing import Any

from llvmlite.binding import Linkage, llvm_version_info
from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.typed_passes import NativeLowering
from numba.core.typing.templates import AbstractTemplate

from robust_svar.compiled.borrowing import BorrowingLowering


class _PartLibrary(JITCodeLibrary):
    """LLVM code that is only ever linked into a kernel."""

    def _optimize_final_module(self) -> None:
        # LLVM 15, in numba 0.61, makes slower loops of a function that it inlines before optimising it.
        calls_parts = any(isinstance(each, _PartLibrary) for each in self._linking_libraries)
        if llvm_version_info[0] <= 15 and not calls_parts:
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        # Once its parts are private, LLVM stops passing them the fields of a NamedTuple that they never read.
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
                if len(list(function.blocks)) > 25:  # one huge function would take longer to compile
                    function.add_function_attribute("noinline")
        super()._optimize_final_module()


class KernelCompiler(Compiler):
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
        [steps] = super().define_pipelines()
        steps.passes = [
            (BorrowingLowering if step is NativeLowering else step, name) for step, name in steps.passes
        ]
        steps.finalize()
        return [steps]


class Part(CPUDispatcher):
    """A function that kernels link in. It has no machine code of its own, so Python cannot call it."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=options, pipeline_class=_PartCompiler)

    def add_overload(self, result: Any) -> None:
        self.overloads[result.signature.args] = result._replace(entry_point=result.fndesc)
        self.targetctx.insert_user_function(result.fndesc, result.fndesc, [result.library])


def callee_type(function: Callable[..., Any], choose: Callable[[Any], Part]) -> Any:
    """The numba type under which a call to `function` goes to the part chosen for its arguments' types."""

    class Template(AbstractTemplate):
        key = staticmethod(function)

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return types.Dispatcher(choose(arguments)).get_call_type(self.context, arguments, keywords)

        def get_impl_key(self, signature: Any) -> Any:
            return choose(signature.args).get_overload(signature)

    return types.Function(Template)
