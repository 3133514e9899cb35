"""What stands in for a user's own code, which a saved model does not hold."""

from dataclasses import dataclass
from typing import Any, NoReturn

from robust_svar._base.stored import stored
from robust_svar.errors import InputError
from robust_svar.problems import Loss, Penalty


@stored("unsaved code")
@dataclass(frozen=True, repr=False)
class Unsaved:
    """Stands for a user's own class or function, which a saved model knows only by name."""

    missing: str

    def __repr__(self) -> str:
        return f"{self.missing} (not saved)"

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError(
            f"{self.missing} is not part of the saved model, which holds no code. "
            "Pass it again with set_params, and refit."
        )

    expression = __call__


@stored("unsaved loss")
class UnsavedLoss(Unsaved, Loss):
    """Stands for a user's own loss."""


@stored("unsaved penalty")
class UnsavedPenalty(Unsaved, Penalty):
    """Stands for a user's own penalty."""


def stand_in(value: object) -> Unsaved:
    """What is saved in place of an object whose code is not in this package."""
    kind = (
        UnsavedLoss if isinstance(value, Loss) else UnsavedPenalty if isinstance(value, Penalty) else Unsaved
    )
    return kind(getattr(value, "__name__", type(value).__name__))
