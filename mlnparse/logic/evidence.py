"""What is known about one problem, apart from the rules."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlnparse.errors import InputError
from mlnparse.logic.syntax import Constant
from mlnparse.logic.theory import Predicate

Entries = dict[tuple[Any, ...], Any]


@dataclass(frozen=True, eq=False)
class Evidence:
    """The constants, scores and facts of one problem.

    An array has one axis an argument, in the order of that type's constants.
    """

    domains: Mapping[str, int | Sequence[Constant]] = field(default_factory=dict)
    """For each type, a size (the constants 0 to size - 1) or its constants."""

    scores: Mapping[str, Any] = field(default_factory=dict)
    """Log-odds of a hidden or defined predicate: a NumPy or torch array, or `{tuple: float}`.
    An atom with no score has 0, and an infinite score fixes the atom."""

    facts: Mapping[str, Any] = field(default_factory=dict)
    """The true atoms as tuples, `{tuple: bool}` (None leaves an atom unknown), or a boolean array.
    A `real` predicate takes an array or `{tuple: float}`, and a function `{tuple: constant}`."""

    query: Collection[str] | None = None
    """If given, these predicates are open, and any other with a fact is false unless given."""

    def __post_init__(self) -> None:
        for name, key in (("domains", "type"), ("scores", "predicate"), ("facts", "predicate")):
            if not isinstance(getattr(self, name), Mapping):
                raise InputError(f"{name} must be a dictionary with a {key}'s name for each key")
        if isinstance(self.query, str):
            object.__setattr__(self, "query", (self.query,))


def read_scores(predicate: Predicate, given: Any) -> Entries | NDArray[Any]:
    """A predicate's scores as `{tuple: float}` or a float array of our own."""
    if predicate.kind in ("real", "function"):
        raise InputError(f"{predicate.name} is not true or false, so it takes facts and no scores")
    return _numbers(predicate, given)


def read_facts(predicate: Predicate, given: Any) -> Entries | NDArray[Any]:
    """A predicate's facts as `{tuple: value}` or an array."""
    name = predicate.name
    if predicate.kind == "real":
        return _numbers(predicate, given)
    if isinstance(given, Mapping):
        entries = dict(zip(_atoms(predicate, given), given.values(), strict=True))
        for value in entries.values():
            if not (_is_constant(value) if predicate.returns else value is None or _is_truth(value)):
                remedy = "a constant" if predicate.returns else "True, False or None; log-odds go in scores"
                raise InputError(f"a fact of {name} has the value {value!r}; give {remedy}")
        return entries
    if predicate.returns:
        raise InputError(f"the function {name} takes its values as {{arguments: constant}}")
    if hasattr(given, "shape") or _is_mask(given):
        array = _array(name, given, None)
        if array.dtype == bool:
            return array
        like_a_mask = array.ndim == len(predicate.types) and np.isin(array, (0, 1)).all()
        if array.size and (array.dtype.kind == "f" or like_a_mask):
            raise InputError(
                f"the facts of {name} are an array of numbers; give a boolean array or a list of tuples, "
                f"or declare `real {name}(...)`{_one_each(predicate)}"
            )
        given = array.tolist()
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"the facts of {name} must be a list of tuples, a dictionary or a boolean array")
    if len(predicate.types) == 1 and is_flags(given):
        raise InputError(
            f"the list for {name} repeats 0 or 1, and a list names the true atoms; for a value at each "
            f"{predicate.types[0]}, give True and False, or else name each true atom once"
        )
    return dict.fromkeys(_atoms(predicate, given), True)


def _atoms(predicate: Predicate, given: Iterable[Any]) -> list[tuple[Any, ...]]:
    """What is no atom is most often a value, in a list with one for each constant."""
    try:
        return [read_arguments(predicate, atom) for atom in given]
    except InputError as error:
        if predicate.returns:
            raise
        raise InputError(
            f"{error}. A list or dictionary names the true atoms; a value for every atom goes in a boolean "
            f"array, and log-odds go in scores{_one_each(predicate)}"
        ) from None


def _one_each(predicate: Predicate) -> str:
    """How to give the one value that each constant has, if the predicate is of that kind."""
    if len(predicate.types) != 2 or tuple(predicate.exclusive) != (1,):
        return ""
    owner, value = predicate.types
    return (
        f". For the {value} of each {owner}, give list(enumerate(names)) or, as labels, "
        "an integer array or tensor of positions"
    )


def integer_array(name: str, given: Any) -> NDArray[Any] | None:
    """An array or tensor of whole numbers, such as labels come in; None for anything else."""
    if not hasattr(given, "shape"):
        return None
    array = _array(name, given, None)
    whole = array.dtype.kind in "iu" or (array.dtype.kind == "f" and np.isin(array, (0, 1)).all())
    return array.astype(np.intp) if whole and array.size else None


def read_arguments(predicate: Predicate, atom: Any) -> tuple[Any, ...]:
    """The constants of one atom. A lone constant stands for a tuple of one."""
    atom = atom.tolist() if hasattr(atom, "tolist") else atom
    args = tuple(atom) if isinstance(atom, tuple | list) else (atom,)
    if len(args) != len(predicate.types) or not all(map(_is_constant, args)):
        raise InputError(
            f"{atom!r} does not fit {predicate.name}({', '.join(predicate.types)}); give "
            f"{len(predicate.types)} constant(s), each a string or an integer"
        )
    return args


def is_flags(given: Any) -> bool:
    """Whether a list of 0 and 1 has a repeat, and so is hardly meant as the constants 0 and 1."""
    is_binary = isinstance(given, list | tuple) and all(map(_is_truth, given)) and not _is_mask(given)
    return is_binary and len(set(given)) < len(given)


def _is_constant(value: Any) -> bool:
    return isinstance(value, int | str | np.integer) and not isinstance(value, bool)


def _is_truth(value: Any) -> bool:
    return isinstance(value, int | np.bool_ | np.integer) and value in (0, 1)


def _is_mask(given: Any) -> bool:
    while isinstance(given, list | tuple) and given:
        given = given[0]
    return isinstance(given, bool | np.bool_)


def _numbers(predicate: Predicate, given: Any) -> Entries | NDArray[Any]:
    if not isinstance(given, Mapping):
        return _array(predicate.name, given, float)
    values = _array(predicate.name, [_plain(value) for value in given.values()], float)
    if values.ndim != 1:
        raise InputError(f"each atom of {predicate.name} takes one number")
    return dict(zip((read_arguments(predicate, atom) for atom in given), values.tolist(), strict=True))


def _plain(given: Any) -> Any:
    """A torch tensor as an array, off its device and its graph. NumPy has no bfloat16."""
    if not hasattr(given, "detach"):
        return given
    tensor = given.detach().cpu()
    return (tensor.double() if tensor.is_floating_point() else tensor).numpy()


def _array(name: str, given: Any, dtype: type | None) -> NDArray[Any]:
    try:
        return np.array(_plain(given), dtype)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"the values of {name} must be an array of numbers or {{tuple: number}}") from None
    except RuntimeError:  # PyTorch's, for tensors with gradients inside a list
        raise InputError(f"the values of {name} are a list of tensors; join them with torch.stack") from None
