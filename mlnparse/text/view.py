"""How a task's results are shown, stated as data so that no report or format needs to know the tasks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from mlnparse.registry import BUILT_IN, UnknownTaskError, load_task
from mlnparse.text.fields import Record


@dataclass(frozen=True)
class View:
    """The default lists every labelled sentence. Phrases are keys of `words/report.*.toml`."""

    title: str = "analysis"
    """A key under `tasks`, or else the title itself."""
    graph: bool = False
    """Draw the edges, even where a text has none. Otherwise, show an outline of labelled units."""
    unit: Literal["sentence", "component"] = "sentence"
    essay: bool = False
    """A text has a thesis and a structure type, and its units' labels are not worth a tag."""
    labels: frozenset[str] = frozenset()
    """The usual labels, by which a record that names no task is recognised."""
    central: frozenset[str] = frozenset()
    """Labels of the units that the whole text serves."""
    key_labels: frozenset[str] = frozenset()
    """Labels of the units that a spreadsheet quotes."""
    parts: Mapping[str, str] = field(default_factory=dict)
    """The colour of a label in the outline: issue, reasoning, conclusion or reason."""
    left_out: frozenset[str] = frozenset()
    """Labels that the outline omits. Listing these, not those to keep, shows every label of a user's own."""
    selection: bool = False
    """The task picks some units, so those that it leaves out are neither tagged nor counted."""
    headings: bool = False
    """The outline shows the headings above its units."""
    summary: bool = False
    """The text is a judgment. Its edges make the outline a summary by issue."""
    grounds: frozenset[str] = frozenset()
    """Labels of the lesser reasons, which a summary gives only by number."""
    context: tuple[str, ...] = ()
    """Keys of `meta` to show above the text."""
    outline_phrase: str = "outline"
    empty_phrase: str = "no_outline"
    noun: Literal["text", "post"] = "text"
    """What the workbench calls a text that is neither an essay nor a judgment."""

    @property
    def text_noun(self) -> str:
        """A key under `nouns` in `words/workbench.*.toml`."""
        return "essay" if self.essay else "judgment" if self.summary else self.noun


def view_of(record: Record) -> View:
    """The view of the record's task. Labelled records need not name theirs, nor need it be installed."""
    if record.task:
        try:
            return load_task(record.task).view
        except UnknownTaskError:
            return View(record.task, graph=bool(record.edges))
    labels = {unit.label for unit in record.units if unit.label}
    for name in BUILT_IN:
        if labels <= (view := load_task(name).view).labels:
            return view
    return View(graph=bool(record.edges))
