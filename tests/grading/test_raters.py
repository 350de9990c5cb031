import numpy as np
import pyro
import pytest

from mlnparse.grading.raters import fit_rater_model


def test_known_raters_are_recovered_despite_gaps_and_unequal_classes():
    random = np.random.default_rng(0)
    quality, severity, noise = random.normal(60, 10, 600), np.array([6, -2, -4]), np.array([2, 4, 8])
    marks = quality[:, None] - severity + random.normal(0, noise, (600, 3))
    # The severe rater gets the better essays, so their mean mark hides it.
    marks[quality < 55, 0] = np.nan
    marks[random.random(600) < 0.3, 2] = np.nan
    pyro.clear_param_store()
    model = fit_rater_model(marks)
    assert model.severity == pytest.approx(severity, abs=1)
    assert model.noise == pytest.approx(noise, abs=1)
    assert (model.margin > 0.1).all() and (model.margin < 1).all()
    assert np.std(model.consensus - quality) < 0.8 * np.std(np.nanmean(marks, 1) - quality)
    assert not pyro.get_param_store().keys()


@pytest.mark.parametrize("shared", [True, False])
def test_raters_who_always_agree_or_never_meet(shared):
    marks = np.tile(np.arange(20.0)[:, None] // 4, 2)
    if not shared:
        marks[::2, 0] = marks[1::2, 1] = np.nan
    model = fit_rater_model(marks)
    assert model.consensus == pytest.approx(np.nanmean(marks, 1), abs=0.01)
    assert np.isfinite(model.margin).all()
