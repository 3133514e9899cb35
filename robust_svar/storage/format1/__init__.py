"""Converts the models of release 0.1 to the present format, with one module for each family of estimators.

Format 1 named each object by its subpackage and class, such as "var.Layout". Here those are only strings. Each
function takes such a record and returns the `Record` that saving the same model today would write.
"""

from robust_svar.storage.codec import Record
from robust_svar.storage.format1 import forecasters, regression, var

_FAMILIES = {"var": var.convert, "forecasters": forecasters.convert, "regression": regression.convert}


def convert(model: Record) -> Record:
    """The present record of an estimator that was saved in format 1."""
    family, name = model.name.split(".")
    return Record(name, _FAMILIES[family](model))
