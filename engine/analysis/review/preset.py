"""The choices of Upshaw et al. (2021), where they differ from the defaults."""

from ..plan import Plan

UPSHAW_CHOICES = (
    "Every model is updated in three ways, and updated models are judged by their apparent performance. The intercept "
    "is shifted by the difference between the derivation and validation event rates. For a yes-or-no model, patients "
    "lost before the horizon are left out."
)


def follow_upshaw(plan: Plan) -> Plan:
    options = plan.options.replace(
        update=True, optimism_resamples=0, intercept_update="rate_shift", lost_to_follow_up="exclude", missing="impute"
    )
    return plan.replace(options=options.replace(flexible=False))
