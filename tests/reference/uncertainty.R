# Writes uncertainty.json: simulated data with the standard errors and limits of survival, metafor and mice.
# Run it from this folder: Rscript uncertainty.R
suppressMessages({ library(survival); library(metafor); library(mice) })
set.seed(1987)

# Three studies lose patients at their own rates, and two are too small for a censoring curve each. Days are tied.
study <- rep(0:4, c(120, 70, 50, 18, 16)); stratum <- pmin(study, 3); n <- length(study); x <- round(rnorm(n), 2)
times <- cbind(rexp(n, c(0.02, 0.12, 0.06, 0.05, 0.05)[study + 1]),
               rexp(n, c(0.03, 0.09, 0.05, 0.04, 0.04)[study + 1] * exp(0.7 * x)), rexp(n, 0.03))
days <- pmin(ceiling(apply(times, 1, min)), 11); status <- ifelse(days > 10, 0, apply(times, 1, which.min) - 1)
within_studies <- function(status) {
  each <- sapply(split(data.frame(days, status), stratum), function(d) {
    if (max(status) == 1) with(summary(survfit(Surv(days, status) ~ 1, d), times = 10), c(1 - surv, std.err))
    else with(summary(survfit(Surv(days, factor(status, 0:2)) ~ 1, d), times = 10), c(pstate[2], std.err[2]))
  })
  share <- tabulate(stratum + 1) / n
  c(sum(share * each[1, ]), sqrt(sum((share * each[2, ])^2)))
}
event <- status == 1; lost <- !event & days < 10
weight <- unsplit(lapply(split(data.frame(days, event, lost), stratum), function(d) {
  # A censoring tied with an event comes after it.
  followed <- survfit(Surv(days - event / 2, lost) ~ 1, d)
  (!d$lost) / stepfun(followed$time, c(1, followed$surv))(pmin(d$days, 10) - 0.25)
}), stratum)
kish <- sum(weight)^2 / sum(weight^2); worth <- weight * kish / sum(weight)
weighted <- function(formula) suppressWarnings(glm(formula, binomial(), weights = worth, epsilon = 1e-13))
line <- weighted(event ~ x)
censored <- list(study = study, x = x, days = days, status = status, kaplan_meier = within_studies(1 * event),
                 aalen_johansen = within_studies(status), kish = kish, slope = coef(summary(line))[2, 1:2])

conditional <- function(strata, size) {
  stratum <- rep(seq_len(strata) - 1, each = size); level <- rnorm(strata, 0, 0.7)[stratum + 1]
  x <- round(rnorm(strata * size) + level, 1); z <- rbinom(strata * size, 1, plogis(x))
  y <- rbinom(strata * size, 1, plogis(level - 0.5 + 0.8 * x - 0.5 * z)); fit <- clogit(y ~ x + z + strata(stratum))
  list(size = size, x = x, z = z, y = y, coefficients = coef(fit), covariance = vcov(fit))
}

# The precise studies agree and the others do not, so that Hartung and Knapp's factor is well over 1.
variances <- cbind(c(0.03, 0.03, 0.04, 0.04, 0.2, 0.2, 0.25, 0.3), c(0.1, 0.05, 0.12, 0.2, 0.08, 0.15, 0.1, 0.25))^2
values <- cbind(c(1, 1.03, 0.94, 1.07, 1.45, 0.6, 1.45, 0.5), c(-0.3, 0.1, 0.35, -0.2, 0.05, 0.5, -0.15, 0.2))
control <- list(threshold = 1e-12, stepadj = 0.5, maxiter = 10000)
alone <- function(j, percent) {
  fit <- function(test) rma(values[, j], variances[, j], test = test, level = percent, control = control)
  # The prediction interval is that of Higgins, Thompson and Spiegelhalter (2009), on k - 2 degrees of freedom.
  with(fit("adhoc"), list(mean = c(beta, ci.lb, ci.ub), tau = sqrt(tau2), factor = (se / fit("z")$se)^2,
                          prediction = c(beta) + c(-1, 1) * qt(1 - level / 2, k - 2) * sqrt(tau2 + se^2)))
}
at_level <- function(level) list(slope = alone(1, level), citl = alone(2, level),
  common = with(rma(values[2:5, 2], variances[2:5, 2], method = "EE", level = level), c(beta, ci.lb, ci.ub)))

estimates <- c(0.82, 1.1, 0.95, 1.21); within <- c(0.011, 0.014, 0.012, 0.015)
rubin <- pool.scalar(estimates, within)

jsonlite::write_json(list(
  censored = censored,
  conditional = list(pairs = conditional(200, 2), twenties = conditional(25, 20),
                     large = conditional(3, 200)),
  pooling = list(values = values, variances = variances, "0.95" = at_level(95), "0.8" = at_level(80)),
  rubin = list(estimates = estimates, within = within, mean = rubin$qbar, variance = rubin$t, df = rubin$df,
               margin = qt(0.975, rubin$df) * sqrt(rubin$t))
), "uncertainty.json", auto_unbox = TRUE, digits = 10)
