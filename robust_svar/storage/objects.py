"""Objects as records, and back. A record's name is either public, such as "Huber", or was given by `stored`."""

from dataclasses import MISSING, fields, is_dataclass
from importlib import import_module
from typing import Any

from robust_svar._base.stored import STORED
from robust_svar.storage.codec import Record
from robust_svar.storage.unsaved import stand_in

# The estimators and all that their arguments take. Users write these names, so they cannot change.
PUBLIC_MODULES = ("robust_svar", "robust_svar.problems", "robust_svar.solvers", "robust_svar.drivers")


def to_record(value: Any, left_out: set[str]) -> Record:
    """The record of an object. A user's own code is added to `left_out`, by name."""
    kind = type(value)
    # A user's subclass of an estimator is saved as the estimator that it extends.
    for saved_as in kind.__mro__ if is_estimator(kind) else [kind]:
        if name := _name_of(saved_as):
            if saved_as is not kind:
                left_out.add(kind.__name__)
            return Record(name, _state(value, saved_as))
    if kind.__module__.startswith("robust_svar."):
        raise TypeError(f"A model holds a {kind.__name__}, which needs a name from @stored to be saved.")
    left_out.add(stand_in(value).missing)
    return to_record(stand_in(value), left_out)


def from_record(value: Any) -> Any:
    """A value with each of its records made into the object that it describes."""
    if isinstance(value, Record):
        # Finding an estimator imports the classes of its parts, so it comes first.
        kind = _class_of(value.name)
        state = {field: from_record(each) for field, each in value.fields.items()}
        return _estimator(kind, state) if is_estimator(kind) else _part(kind, state)
    if type(value) in (list, tuple):
        return type(value)(map(from_record, value))
    if isinstance(value, dict):
        return {key: from_record(each) for key, each in value.items()}
    return value


def is_estimator(kind: type) -> bool:
    """Whether the class is an `Estimator`, which lies in a higher layer."""
    return hasattr(kind, "get_params") and hasattr(kind, "save")


def _name_of(kind: type) -> str | None:
    if kind in STORED:
        return STORED[kind].name
    is_ours = kind.__module__.startswith("robust_svar.")
    return kind.__name__ if is_ours and _public_class(kind.__name__) is kind else None


def _class_of(name: str) -> type:
    kind = next((kind for kind, stored in STORED.items() if stored.name == name), None) or _public_class(name)
    if kind is None:
        raise ValueError(f"it holds the unknown kind of object {name!r}")
    return kind


def _public_class(name: str) -> type | None:
    for module in map(import_module, PUBLIC_MODULES):
        kind = getattr(module, name) if name in module.__all__ else None
        if isinstance(kind, type) and (is_dataclass(kind) or is_estimator(kind)):
            return kind
    return None


def _attributes(kind: Any) -> dict[str, str]:
    """The attribute behind each field of a file, for a dataclass or a named tuple."""
    renamed = (
        {attribute: field for field, attribute in STORED[kind].attributes.items()} if kind in STORED else {}
    )
    names = [field.name for field in fields(kind)] if is_dataclass(kind) else kind._fields
    return {renamed.get(name, name): name for name in names}


def _state(value: Any, kind: Any) -> dict[str, Any]:
    if is_estimator(kind):
        arguments = {name: getattr(value, name) for name in kind._get_param_names() if hasattr(value, name)}
        return arguments | vars(value)
    return {field: getattr(value, attribute) for field, attribute in _attributes(kind).items()}


def _estimator(kind: Any, state: dict[str, Any]) -> Any:
    """An argument that the file lacks takes its default."""
    model = kind(**{name: state.pop(name) for name in kind._get_param_names() if name in state})
    for name, value in state.items():
        if name.startswith("__") or callable(getattr(kind, name, None)):
            raise ValueError(f"it would replace {kind.__name__}.{name}")
        setattr(model, name, value)
    return model


def _part(kind: Any, state: dict[str, Any]) -> Any:
    attributes = _attributes(kind)
    if unknown := state.keys() - attributes.keys():
        raise ValueError(f"{kind.__name__} has no field {', '.join(sorted(unknown))}")
    given = {attributes[field]: value for field, value in state.items()}
    if not is_dataclass(kind):
        return kind(**given)
    # The constructor is passed over, since a problem would check its terms, and a user's own are not there.
    part = object.__new__(kind)  # type: ignore[arg-type]
    for field in fields(kind):
        default = field.default if field.default_factory is MISSING else field.default_factory()
        if (value := given.get(field.name, default)) is MISSING:
            raise ValueError(f"its {type(part).__name__} lacks the field {field.name}")
        object.__setattr__(part, field.name, value)
    return part
