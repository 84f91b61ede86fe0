# Writes r_kernels.csv: R's answers on GBSG for the standard errors, smoothers, updates and competing-risks fits.
# Run from this folder: Rscript make_r_kernels.R
suppressMessages({ library(survival); library(pROC); library(rms); library(cmprsk); library(riskRegression) })
d <- read.csv("../../resources/examples/gbsg/gbsg.csv")
n <- pmin(d$nodes, 19); cube <- function(x) pmax(x, 0)^3
design <- cbind(d$size > 20 & d$size <= 50, d$size > 50, n, (cube(n) - 9 / 8 * cube(n - 1) + cube(n - 9) / 8) / 81, d$grade == 3)
lp <- round(drop(design %*% c(0.342, 0.574, 0.304, -0.811, 0.362)) + log(-log(0.804)), 10)
horizon <- 5 * 365.25; time <- pmin(d$rfstime, horizon); event <- d$status * (d$rfstime <= horizon); outcome <- Surv(time, event)
log_baseline <- function(fit, new) log(summary(survfit(fit, new), times = horizon)$cumhaz)

# A binary outcome, and a score with no ties.
score <- lp + d$pid / 2000; slope <- glm(d$status ~ score, family = binomial(), epsilon = 1e-12)
citl <- glm(d$status ~ offset(score), family = binomial(), epsilon = 1e-12)
binary_refit <- glm(d$status ~ design, family = binomial(), epsilon = 1e-12)
p <- plogis(score); gap <- abs(p - approx(lowess(p, d$status, iter = 0), xout = p, ties = mean)$y)
answers <- c(binary.c.se = sqrt(var(roc(d$status, score, quiet = TRUE))), binary.slope = coef(slope)[[2]],
             binary.slope.se = sqrt(vcov(slope)[2, 2]), binary.citl = coef(citl)[[1]], binary.citl.se = sqrt(vcov(citl)[1, 1]),
             binary.eavg = mean(gap), binary.e90 = quantile(gap, 0.9)[[1]], binary.refit = unname(coef(binary_refit)))
groups <- d$pid %% 60
mixed <- ave(d$status, groups) > 0 & ave(d$status, groups) < 1
size <- ave(d$status, groups, FUN = length); larger <- mixed & size >= 10
pairs <- which(outer(groups, groups, "==") & outer(d$status, d$status, ">") & size < 10, arr.ind = TRUE)
adjusted_profile <- function(b) {
  fit <- glm(d$status[larger] ~ 0 + factor(groups[larger]), offset = b * score[larger], family = binomial(), epsilon = 1e-14)
  logLik(fit) + sum(log(tapply(fitted(fit) * (1 - fitted(fit)), groups[larger], sum))) / 2 +
    sum(2 / size[pairs[, 1]] * plogis(b * (score[pairs[, 1]] - score[pairs[, 2]]), log.p = TRUE))
}
answers <- c(answers, binary.adjusted = optimize(adjusted_profile, c(0, 1), maximum = TRUE, tol = 1e-9)$maximum,
             binary.conditional = coef(clogit(d$status ~ score + strata(groups)))[[1]],
             binary.unadjusted = coef(glm(d$status[mixed] ~ score[mixed] + factor(groups[mixed]), family = binomial()))[[2]])

cox <- coxph(outcome ~ lp); refit <- coxph(outcome ~ design); km <- summary(survfit(outcome ~ 1), times = horizon)
held <- coxph(outcome ~ lp, init = 1, iter.max = 0)
basis <- rcspline.eval(lp, knots = quantile(lp, c(0.1, 0.5, 0.9)), inclx = TRUE)
at_half <- rcspline.eval(log(log(2)), knots = attr(basis, "knots"), inclx = TRUE)
curve <- summary(survfit(coxph(outcome ~ basis), list(basis = at_half)), times = horizon)
reverse <- quantile(survfit(Surv(d$rfstime - d$status / 2, 1 - d$status) ~ 1), 0.5)
answers <- c(answers, cox.c.se = sqrt(concordance(outcome ~ lp, reverse = TRUE)$var),
             cox.uno_c.se = sqrt(concordance(outcome ~ lp, reverse = TRUE, timewt = "n/G2")$var),
             cox.slope.se = sqrt(vcov(cox)[1, 1]), cox.d.se = royston(cox)[["se(D)"]], cox.observed.se = km$std.err,
             cox.stratified = coef(coxph(outcome ~ lp + strata(groups)))[[1]],
             cox.intercept = log_baseline(held, data.frame(lp = 0)), cox.intercept_slope = log_baseline(cox, data.frame(lp = 0)),
             cox.refit = c(log_baseline(refit, list(design = matrix(0, 1, 5))), unname(coef(refit))),
             cox.refit.se = unname(sqrt(diag(vcov(refit)))), cox.refit_against_intercept = 2 * (refit$loglik[2] - held$loglik[1]),
             cox.smooth = 1 - curve$surv, cox.smooth.se = curve$std.err, follow_up = unname(unlist(reverse)))

# Every third event is recast as a competing one, and ties are broken, where Fine-Gray programs differ.
status <- ifelse(d$status == 1 & d$pid %% 3 == 0, 2, d$status); untied <- d$rfstime + d$pid / 1e4
status <- status * (untied <= horizon); untied <- pmin(untied, horizon)
gray <- crr(untied, status, cbind(lp), gtol = 1e-12); risk <- 1 - exp(-exp(lp))
scored <- Score(list(risk), Hist(t, s) ~ 1, data.frame(t = ifelse(untied == horizon, horizon + 1, untied), s = status), times = horizon, cause = 1, se.fit = FALSE)
answers <- c(answers, competing.slope = gray$coef[[1]], competing.intercept_slope = log(sum(gray$bfitj)),
             competing.observed = timepoints(cuminc(untied, status), horizon)$est[1, 1],
             competing.auc_t = scored$AUC$score$AUC, competing.brier = scored$Brier$score$Brier[2])
write.csv(data.frame(name = names(answers), value = signif(unname(answers), 10)), "r_kernels.csv", row.names = FALSE, quote = FALSE)
