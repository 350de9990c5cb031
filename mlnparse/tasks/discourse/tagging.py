"""Adding a fine-tuned tagger's scores to the elements', where a model has one for the essay's language."""

from dataclasses import replace

from mlnparse.encoders.description import DEFAULT_ENCODER
from mlnparse.pipeline.task import Pipeline, ScoredDocument
from mlnparse.scorers.features import Features

# The factor on the main scorer's elements. With the tagger's weight, it gave the best held-out likelihood.
MAIN_WEIGHT = 0.5


def tagger_stage(language: str | None) -> str:
    return f"tagger_{language}"


def with_tagger(scored: ScoredDocument, pipeline: Pipeline, device: str) -> ScoredDocument:
    """The raw scores change, so that a correction moves the probabilities as it would without the tagger."""
    tagger, own = pipeline.stages[tagger_stage(scored.document.language)], scored.scores
    labels = MAIN_WEIGHT * own.labels + tagger.score(token_features(scored.features, device)).labels
    scores = replace(own, labels=labels, transitions=MAIN_WEIGHT * own.transitions)
    return ScoredDocument.of(scored.document, scored.features, scores, pipeline.scorer.shape)


def token_features(features: Features, device: str) -> Features:
    """What the tagger reads. The encoder still remembers the text that the main scorer asked about."""
    from mlnparse.encoders.encoder import shared_encoder

    states, spans = shared_encoder(DEFAULT_ENCODER, device).token_states(features.text, features.spans)
    return replace(features, vectors=states, spans=spans.tolist(), pairs=None)
