"""The papers that the methods text cites."""

from collections.abc import Iterable

from .document import Paragraph

# By the words that cite them.
REFERENCES = {
    "Austin 2019": "Austin PC, Steyerberg EW. The Integrated Calibration Index (ICI) and related metrics for "
    "quantifying the calibration of logistic regression models. Stat Med 2019;38:4051-65.",
    "Austin 2020": "Austin PC, Harrell FE, van Klaveren D. Graphical calibration curves and the integrated calibration"
    " index (ICI) for survival models. Stat Med 2020;39:2714-42.",
    "Debray 2013": "Debray TPA, Moons KGM, Ahmed I, Koffijberg H, Riley RD. A framework for developing, implementing, "
    "and evaluating clinical prediction models in an individual participant data meta-analysis. Stat Med "
    "2013;32:3158-80.",
    "Debray 2019": "Debray TPA, Damen JAAG, Riley RD, et al. A framework for meta-analysis of prediction model studies"
    " with binary and time-to-event outcomes. Stat Methods Med Res 2019;28:2768-86.",
    "DeLong 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two or more correlated receiver"
    " operating characteristic curves: a nonparametric approach. Biometrics 1988;44:837-45.",
    "Foreman-Mackey 2013": "Foreman-Mackey D, Hogg DW, Lang D, Goodman J. emcee: the MCMC hammer. Publ Astron Soc Pac "
    "2013;125:306-12.",
    "Harrell 1996": "Harrell FE, Lee KL, Mark DB. Multivariable prognostic models: issues in developing models, "
    "evaluating assumptions and adequacy, and measuring and reducing errors. Stat Med 1996;15:361-87.",
    "Knapp 2003": "Knapp G, Hartung J. Improved tests for a random effects meta-regression with a single covariate. "
    "Stat Med 2003;22:2693-710.",
    "McLernon 2023": "McLernon DJ, Giardiello D, Van Calster B, et al. Assessing performance and clinical usefulness "
    "in prediction models with survival outcomes: practical guidance for Cox proportional hazards models. Ann Intern "
    "Med 2023;176:105-14.",
    "Minka 2001": "Minka TP. Expectation propagation for approximate Bayesian inference. Proceedings of the 17th "
    "Conference on Uncertainty in Artificial Intelligence 2001:362-9.",
    "Riley 2021": "Riley RD, Debray TPA, Collins GS, et al. Minimum sample size for external validation of a clinical "
    "prediction model with a binary outcome. Stat Med 2021;40:4230-51.",
    "Royston and Parmar 2002": "Royston P, Parmar MKB. Flexible parametric proportional-hazards and proportional-odds "
    "models for censored survival data, with application to prognostic modelling and estimation of treatment effects. "
    "Stat Med 2002;21:2175-97.",
    "Royston and Sauerbrei 2004": "Royston P, Sauerbrei W. A new measure of prognostic separation in survival data. "
    "Stat Med 2004;23:723-48.",
    "Royston, Parmar and Sylvester 2004": "Royston P, Parmar MKB, Sylvester R. Construction and validation of a "
    "prognostic model across several studies, with an application in superficial bladder cancer. Stat Med "
    "2004;23:907-26.",
    "Rubin 1987": "Rubin DB. Multiple Imputation for Nonresponse in Surveys. New York: Wiley; 1987.",
    "Snell 2015": "Snell KIE, Hua H, Debray TPA, et al. Multivariate meta-analysis of individual participant data "
    "helped externally validate the performance and implementation of a prediction model. J Clin Epidemiol "
    "2016;69:40-50 (online 2015). doi:10.1016/j.jclinepi.2015.05.009",
    "Snell 2018": "Snell KIE, Ensor J, Debray TPA, Moons KGM, Riley RD. Meta-analysis of prediction model performance "
    "across multiple studies: which scale helps ensure between-study normality for the C-statistic and calibration "
    "measures? Stat Methods Med Res 2018;27:3505-22.",
    "Uno 2011": "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ. On the C-statistics for evaluating overall adequacy "
    "of risk prediction procedures with censored survival data. Stat Med 2011;30:1105-17.",
    "Upshaw 2021": "Upshaw JN, Nelson J, Koethe B, et al. Performance of heart failure clinical prediction models: a "
    "systematic external validation study. medRxiv 2021. doi:10.1101/2021.01.31.21250875",
    "van Geloven 2022": "van Geloven N, Giardiello D, Bonneville EF, et al. Validation of prediction models in the "
    "presence of competing risks: a guide through modern methods. BMJ 2022;377:e069249.",
    "van Klaveren 2016": "van Klaveren D, Gönen M, Steyerberg EW, Vergouwe Y. A new concordance measure for risk "
    "prediction models in external validation settings. Stat Med 2016;35:4136-52.",
    "Vergouwe 2017": "Vergouwe Y, Nieboer D, Oostenbrink R, et al. A closed testing procedure to select an appropriate"
    " method for updating prediction models. Stat Med 2017;36:4529-39.",
    "Vickers 2006": "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating prediction models. "
    "Med Decis Making 2006;26:565-74.",
    "Viechtbauer 2007": "Viechtbauer W. Confidence intervals for the amount of heterogeneity in meta-analysis. Stat "
    "Med 2007;26:37-52.",
    "White 2009": "White IR. Multivariate random-effects meta-analysis. Stata J 2009;9:40-56.",
    "White and Royston 2009": "White IR, Royston P. Imputing missing covariate values for the Cox model. Stat Med "
    "2009;28:1982-98.",
}


def references_in(paragraphs: Iterable[Paragraph]) -> list[str]:
    text = " ".join(paragraph.text for paragraph in paragraphs)
    return [reference for cited, reference in REFERENCES.items() if f"({cited})" in text]
