"""Whether the calibration curve leaves the diagonal, and where. A bent curve can have an O/E and a slope of 1."""

import numpy as np

from ..core.arrays import Floats
from ..core.parallel import generator
from ..stats.cells import AS_IT_IS, Cells
from ..stats.smoothing import smooth
from ..stats.study_effects import fit_level
from .one_stage import study_scores
from .patients import Patients, observed_risk
from .performance import CurveCheck, CurvePart
from .scoring import Scoring

# A gap under this share of the risk is too small to matter.
_TOLERATED = 0.1
# Each costs a smoother of its own, and more would barely move the mean curve.
_MOST_IMPUTATIONS = 5


def check_curve(patients: Patients, scoring: Scoring, seed: int) -> CurveCheck | None:
    """The curve is wrong where Eavg is beyond chance for a perfect model, and over a tenth of the observed risk."""
    observed = observed_risk(patients.outcome)
    if not observed:
        return None
    scoring = Scoring(scoring.scores[:_MOST_IMPUTATIONS], scoring.readings)
    with np.errstate(all="ignore"):
        levels = _study_levels(patients, scoring)
        smoothers = [smooth(Cells(scores + levels, patients.outcome), AS_IT_IS) for scores in scoring.scores]
        if not smoothers[0].counts.any():
            return None
        predicted = np.mean([each.risk[each.centiles] for each in smoothers], axis=0)
        gaps = np.array([(each.fitted() - each.risk)[each.centiles] for each in smoothers])
        chance = smoothers[0].errors_if_perfect(generator(seed, "perfect model"))
        if len(gaps) > 1:
            chance *= np.sqrt(1 + (1 + 1 / len(gaps)) * gaps.var(axis=0, ddof=1).sum() / chance.var(axis=1).sum())
    gap = gaps.mean(axis=0)
    eavg, by_chance = np.abs(gap).mean(), np.quantile(np.abs(chance).mean(axis=0), 0.95)
    if not np.isfinite(eavg + by_chance):
        return None
    risks, errors, noise = (np.reshape(each, (3, len(gap) // 3, -1)).mean(axis=1) for each in (predicted, gap, chance))
    risks, errors = risks[:, 0], errors[:, 0]
    clear = np.abs(errors) / np.maximum(noise.std(axis=1), 1e-12)
    wrong = ((clear > 2) & (np.abs(errors) > _TOLERATED * np.minimum(risks, observed))) | (clear == clear.max())
    wrong &= eavg > max(by_chance, _TOLERATED * observed)
    low, middle, high = (
        CurvePart(predicted=risk, observed=np.clip(risk + error, 0, 1), wrong=bool(named))
        for risk, error, named in zip(risks, errors, wrong, strict=True)
    )
    return CurveCheck(eavg=eavg, by_chance=by_chance, parts=(low, middle, high))


def _study_levels(patients: Patients, scoring: Scoring) -> Floats:
    """How far each patient's study lies from the mean level. These can bend a curve that is right in each."""
    levels = np.zeros(len(patients))
    if patients.studies and (fit := fit_level(study_scores(patients, patients.studies, scoring))):
        for unit, shift in zip(patients.studies, fit.citl.shrunken, strict=True):
            levels[unit.rows] = shift
    return levels - float(levels.mean())
