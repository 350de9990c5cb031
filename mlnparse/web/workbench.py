"""The model at work on the store: analysing in the background, solving again after a change, calibrating."""

import json
import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

from safetensors.numpy import load, save

from mlnparse.errors import InputError, MlnparseError
from mlnparse.pipeline.checks import prepared
from mlnparse.pipeline.parser import GradedTask, Parser
from mlnparse.pipeline.task import ScoredDocument
from mlnparse.text.corrected import with_boundaries
from mlnparse.text.document import Document
from mlnparse.text.language import LANGUAGES
from mlnparse.web.store import Essay, MissingError, StaleError, Store

if TYPE_CHECKING:
    from mlnparse.grading.grader import Grader

T = TypeVar("T")

# How many essays' scores stay in memory, and how many units one may have. A class fits.
_KEPT_ESSAYS, _KEPT_UNITS = 64, 200


class Workbench:
    """`model` is a digest of the parser's weights, since a calibrated score fits only those."""

    def __init__(self, store: Store, parser: Parser, model: str) -> None:
        self.store, self.parser, self.model = store, parser, model
        self.task = parser.model.task
        self.can_calibrate = isinstance(self.task, GradedTask)
        # By class: the share done of a calibration under way, or why the last one failed.
        self.calibrating: dict[int, float] = {}
        self.failures: dict[int, str] = {}
        self._kept: dict[tuple[Any, ...], ScoredDocument] = {}
        self._keeping, self._changing = threading.Lock(), threading.RLock()
        self._jobs: deque[Callable[[], object]] = deque()
        self._woken, self._stopped = threading.Event(), False
        self._graders = lru_cache(8)(self._read_graders)
        self._scorings = 0  # how often a class's score has been replaced
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def close(self) -> None:
        self._stopped = True
        self.wake()
        self._worker.join(2)

    def wake(self, job: Callable[[], object] | None = None) -> None:
        """Have the waiting essays analysed in the background, after any `job`."""
        if job:
            self._jobs.append(job)
        self._woken.set()

    def check_task(self, class_id: int) -> None:
        if (task := self.store.class_(class_id)["task"]) != self.task.name:
            raise InputError(f"these were analysed for {task}; to change them, serve with --model {task}")

    def scored(self, document: Document) -> ScoredDocument:
        """The scorer's view of a document, kept so that a correction need not run the encoder again."""
        document = prepared(with_boundaries(document) if document.units else document, self.task)
        with self._keeping:
            kept = self._kept.pop(_key(document), None)
        scored = replace(kept, document=document) if kept else self.parser.read(document)
        if 0 < len(scored.document.units) <= _KEPT_UNITS:
            with self._keeping:
                self._kept[_key(scored.document)] = scored
                if len(self._kept) > _KEPT_ESSAYS:
                    del self._kept[next(iter(self._kept))]
        return scored

    def analysed(self, class_id: int, document: Document) -> Document:
        self.check_task(class_id)
        model = self.parser.model
        graders = {**model.graders, **self._graders(class_id, self._scorings)}
        parser = replace(self.parser, model=replace(model, graders=graders))
        return parser.decide(self.scored(document)).document

    def change(self, essay_id: int, revision: int, edit: Callable[[Document], Document]) -> Essay:
        """Make a change, solve again if it needs that, and save. Nothing is saved if that fails."""
        with self._changing:
            essay = self._current(essay_id, revision)
            return self.store.save_change(self._following(essay, edit(essay.document)))

    def undo(self, essay_id: int, revision: int) -> Essay:
        with self._changing:
            essay = self._current(essay_id, revision)
            if (earlier := self.store.earlier(essay_id)) is None:
                return essay
            units = earlier.units or essay.document.units
            document = replace(earlier, units=units, meta=essay.document.meta)
            if _without_mark(earlier) == _without_mark(essay.document) and units == essay.document.units:
                document = replace(essay.document, corrections=earlier.corrections)
            return self.store.save_change(self._following(essay, document), is_undo=True)

    def _current(self, essay_id: int, revision: int) -> Essay:
        if (essay := self.store.essay(essay_id)).revision != revision:
            raise StaleError
        return essay

    def _following(self, essay: Essay, document: Document) -> Essay:
        """A mark changes no analysis, so it can be given to an essay that is waiting or has failed."""
        if replace(document, corrections=_without_mark(document)) == replace(
            essay.document, corrections=_without_mark(essay.document)
        ):
            return replace(essay, document=document)
        return replace(essay, waiting=False, error=None, document=self.analysed(essay.class_id, document))

    def delete_class(self, class_id: int) -> None:
        self.store.delete_class(class_id)
        with self._keeping:
            self._kept.clear()

    def _work(self) -> None:
        while not self._stopped:
            self._woken.clear()
            try:
                if self._jobs:
                    self._jobs.popleft()()
                elif essay := self.store.next_waiting(self.task.name):
                    self._analyse(essay)
                else:
                    self._woken.wait()
            except Exception:  # such as a full disk; the work is tried again
                if not self._stopped:
                    logging.getLogger("mlnparse").exception("the background work failed")
                    self._woken.wait(5)

    def _analyse(self, essay: Essay) -> None:
        scorings, document, error = self._scorings, essay.document, None
        try:
            document = self.analysed(essay.class_id, document)
        except MlnparseError as failure:
            error = str(failure)
        except Exception as failure:  # one essay must not hold up the others
            logging.getLogger("mlnparse").exception("%r could not be analysed", document.id)
            error = repr(failure)
        with self._changing:
            if scorings == self._scorings:
                self.store.save_analysis(essay, document, error)

    # Calibration

    def verdicts(self, class_id: int) -> list[dict[str, Any]]:
        """For each language in which the class has a score of its own, how that went."""
        rows = self.store.rows("SELECT language, model, verdict FROM graders WHERE class = ?", class_id)
        return [
            json.loads(row["verdict"]) | {"language": row["language"], "fits": row["model"] == self.model}
            for row in rows
        ]

    def start_calibration(self, class_id: int, scale: tuple[float, float] | None) -> None:
        self.check_task(class_id)
        if class_id not in self.calibrating:
            self.failures.pop(class_id, None)
            self.calibrating[class_id] = 0.0
            self.wake(partial(self._calibrate, class_id, scale))

    def set_graders(self, class_id: int, graders: Iterable[tuple[Any, ...]]) -> None:
        with self._changing:
            self.store.set_graders(class_id, graders)
            self._scorings += 1
        self.wake()

    def _calibrate(self, class_id: int, scale: tuple[float, float] | None) -> None:
        from mlnparse.grading.agreement import kappa_interval
        from mlnparse.grading.summary import verdict
        from mlnparse.tasks.discourse.calibration import calibrate

        def progress(items: Iterable[T], description: str) -> Iterator[T]:
            """Each stage takes half of what is left."""
            start, count = self.calibrating[class_id], len(items) if isinstance(items, Sized) else 0
            for done, item in enumerate(items, 1):
                yield item
                self.calibrating[class_id] = start + (1 - start) * done / max(count, done) / 2

        try:
            documents = (essay.document for essay in self.store.essays(class_id) if not essay.error)
            marked = [document for document in documents if document.marks]
            result, rows = calibrate(self.parser, marked, scale=scale, progress=progress), []
            for language, report in result.reports.items():
                grader = result.model.graders[language]
                least, _ = kappa_interval(report.consensus, report.held_out, grader.scale)
                about: dict[str, Any] = {locale: verdict(report, least, locale) for locale in LANGUAGES}
                about |= {"essays": report.agreement.essays, "left_out": result.left_out}
                description, arrays = grader.stored()
                rows.append((language, self.model, json.dumps(about), json.dumps(description), save(arrays)))
            with suppress(MissingError):
                self.set_graders(class_id, rows)
        except Exception as error:
            self.failures[class_id] = str(error)
            if not isinstance(error, MlnparseError):
                raise
        finally:
            del self.calibrating[class_id]

    def _read_graders(self, class_id: int, _scorings: int) -> dict[str, "Grader"]:
        from mlnparse.grading.grader import Grader

        return {
            row["language"]: Grader.restore(json.loads(row["description"]), load(row["arrays"]))
            for row in self.store.graders(class_id)
            if row["model"] == self.model
        }


def _key(document: Document) -> tuple[Any, ...]:
    """All that a scorer may read."""
    spans = tuple((unit.start, unit.end, unit.paragraph) for unit in document.units)
    return document.text, document.language, spans, document.left_out, repr(document.meta)


def _without_mark(document: Document) -> Any:
    return replace(document.corrections, mark=None)
