"""Declaring an estimator's parameters: one annotation gives the default, the type and the check."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
)

import numpy as np
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions

Auto = Literal["auto"]
Count = Annotated[int, Interval(Integral, 1, None, closed="left")]
CountOrZero = Annotated[int, Interval(Integral, 0, None, closed="left")]
Positive = Annotated[float, Interval(Real, 0, None, closed="neither")]
NotNegative = Annotated[float, Interval(Real, 0, None, closed="left")]
Fraction = Annotated[float, Interval(Real, 0, 1, closed="left")]
Share = Annotated[float, Interval(Real, 0, 1, closed="both")]

# One name means one thing in every estimator that has it.
NameOrPath = str | os.PathLike[str]
Template = str | tuple[str, str] | list[str]
TopicForm = Literal["auto", "phrase", "claim"] | Mapping[str, str]
ClassWeight = Literal["topic_balanced", "balanced"] | dict[Any, float] | None
UnseenTopics = Literal["answer", "refuse"]
Monitor = Literal["loss", "macro_f1", "f_avg"] | None
Preprocessor = Annotated[Any, StrOptions({"auto"}), HasMethods(["fit", "transform"]), None]
LabelRoles = Annotated[Sequence[str | None] | None, "array-like", None]
RandomState = Annotated[int | np.random.RandomState | None, "random_state"]
Verbose = Annotated[bool | int | Auto, StrOptions({"auto"}), "verbose"]


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def parameters[T](cls: type[T]) -> type[T]:
    """Make the annotated attributes keyword parameters, which `_validate_params` checks."""
    made: Any = dataclass(cls, kw_only=True, eq=False, repr=False)
    made._parameter_constraints = {one.name: _constraints(one.type) for one in fields(made)}
    return made


def _constraints(hint: Any) -> list[Any]:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return list(arguments[1:])
    if origin in (Union, UnionType):
        return [constraint for part in arguments for constraint in _constraints(part)]
    if origin is Literal:
        return [StrOptions(set(arguments))]
    return [{bool: "boolean", NoneType: None}.get(hint, origin or hint)]
