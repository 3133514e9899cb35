"""Makes Ctrl-C during a compilation an ordinary `KeyboardInterrupt`."""

import signal
import threading
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any


def interruptible(compile_: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Hold back an interrupt that arrives inside LLVM's bindings until the compilation has ended.

    LLVM calls back into Python. An exception raised there is printed and lost, and the kernel is left half made.
    """

    def guarded(signature: Any) -> Any:
        usual = signal.getsignal(signal.SIGINT)
        if threading.current_thread() is not threading.main_thread() or not callable(usual):
            return compile_(signature)
        held = []

        def handle(number: int, frame: FrameType | None) -> None:
            modules = (each.f_globals.get("__name__", "") for each, _ in traceback.walk_stack(frame))
            if any(module.startswith("llvmlite.binding") for module in modules):
                held.append(number)
            else:
                usual(number, frame)

        signal.signal(signal.SIGINT, handle)
        try:
            return compile_(signature)
        finally:
            signal.signal(signal.SIGINT, usual)
            if held:
                usual(signal.SIGINT, None)

    return guarded
