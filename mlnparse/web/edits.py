"""What each control of the page does to a document's corrections."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mlnparse.errors import InputError
from mlnparse.formats.marks.cells import read_mark
from mlnparse.text.document import Document
from mlnparse.text.fields import UNIT_CORRECTIONS

_LONGEST_REMARK = 5_000


def edited(document: Document, request: Mapping[str, Any]) -> Document:
    """The document with one more correction. The record's reader checks the values."""
    record = document.to_dict()
    corrections, action = record.setdefault("corrections", {}), request.get("action")
    if action == "mark":
        corrections["mark"] = mark_from(request.get("mark"))
    elif action == "remark":
        _set_remark(corrections, request)
    elif action == "restore":
        corrections["remarks"] = [own for own in corrections.get("remarks", ()) if own["message"]]
    elif action in ("correct", "release", "split", "join"):
        unit = _whole(request, "unit", len(document.units))
        if action == "correct":
            _correct(corrections, unit, request)
        elif action == "split":
            _split(corrections, document, unit, request)
        else:
            _release(corrections, unit)
        if action == "join":
            _join(corrections, document, unit)
    else:
        raise InputError(f"there is no action {action!r}")
    return replace(document, corrections=Document.from_dict(record).corrections)


def mark_from(typed: Any) -> float | None:
    try:
        return read_mark(typed)
    except ValueError:
        raise InputError(
            f"{typed!r:.40} is no mark; write a number or a letter grade, or leave it empty"
        ) from None


def changed_units(before: Document, after: Document) -> list[int]:
    """The units, as numbered after, whose labels or heads are not what they were."""

    def facts(document: Document) -> list[tuple[Any, ...]]:
        heads: list[set[tuple[int, str]]] = [set() for _ in document.units]
        for edge in document.edges:
            heads[edge.source].add((document.units[edge.target].start, edge.label))
        return [
            (unit.start, unit.end, unit.label, unit.element, unit.stance, frozenset(own))
            for unit, own in zip(document.units, heads, strict=True)
        ]

    earlier = set(facts(before))
    return [place for place, own in enumerate(facts(after)) if own not in earlier]


def _whole(request: Mapping[str, Any], name: str, count: int) -> int:
    if type(value := request.get(name)) is not int or not 0 <= value < count:
        raise InputError(f"{name} should be a whole number below {count}")
    return value


def _correct(corrections: dict[str, Any], unit: int, request: Mapping[str, Any]) -> None:
    if request.get("element") == "thesis":  # a teacher who names the thesis moves it
        elements = corrections.get("elements", {})
        corrections["elements"] = {key: value for key, value in elements.items() if value != "thesis"}
    for name, plural in UNIT_CORRECTIONS.items():
        if name in request:
            corrections.setdefault(plural, {})[str(unit)] = request[name]
    if "target" in request:
        edge = {"source": unit, "target": request["target"]}
        edge |= {} if request["target"] is None else {"label": request.get("kind")}
        corrections["edges"] = [*_other_edges(corrections, unit), edge]


def _other_edges(corrections: dict[str, Any], unit: int) -> list[dict[str, Any]]:
    return [edge for edge in corrections.get("edges", ()) if edge["source"] != unit]


def _release(corrections: dict[str, Any], unit: int) -> None:
    corrections["edges"] = _other_edges(corrections, unit)
    for plural in UNIT_CORRECTIONS.values():
        corrections.get(plural, {}).pop(str(unit), None)


def _split(corrections: dict[str, Any], document: Document, unit: int, request: Mapping[str, Any]) -> None:
    """`at` counts code points into the unit."""
    words = document.quote(document.units[unit])
    at = _whole(request, "at", len(words) + 1)
    first, second = words[:at].rstrip(), words[at:].lstrip()
    if not first or not second:
        raise InputError("put the cursor where the second sentence should start")
    end, start = document.units[unit].start + len(first), document.units[unit].end - len(second)
    corrections["joins"] = [offset for offset in corrections.get("joins", ()) if not end <= offset <= start]
    corrections["splits"] = [*corrections.get("splits", ()), start]


def _join(corrections: dict[str, Any], document: Document, unit: int) -> None:
    if not unit:
        raise InputError("the first sentence has none before it")
    end, start = document.units[unit - 1].end, document.units[unit].start
    corrections["splits"] = [offset for offset in corrections.get("splits", ()) if not end <= offset <= start]
    corrections["joins"] = [*corrections.get("joins", ()), start]


def _set_remark(corrections: dict[str, Any], request: Mapping[str, Any]) -> None:
    key, message = (
        (request.get("kind"), request.get("units") or []),
        str(request.get("message") or "").strip(),
    )
    if len(message) > _LONGEST_REMARK:
        raise InputError(f"a remark may have up to {_LONGEST_REMARK:,} characters")
    remarks = [own for own in corrections.get("remarks", ()) if (own["kind"], own["units"]) != key]
    if message or key[0] != "comment":  # an emptied comment leaves nothing to restore
        remarks.append({"kind": key[0], "units": key[1], "message": message or None})
    corrections["remarks"] = remarks
