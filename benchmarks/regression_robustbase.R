# Fits the data sets in a file with robustbase, for regression_robustbase.py.
# Arguments: input, output, rows, predictors, data sets. For each data set it writes the seconds of lmrob,
# ltsReg and lmrob.S, and then the raw LTS and the S coefficients.
suppressMessages(library(robustbase))
arguments <- commandArgs(trailingOnly = TRUE)
n <- as.integer(arguments[3])
p <- as.integer(arguments[4])
input <- file(arguments[1], "rb")
output <- file(arguments[2], "wb")
control <- lmrob.control()
set.seed(1)

timed <- function(fit) {
  start <- Sys.time()
  value <- suppressWarnings(fit)
  list(value = value, seconds = as.numeric(Sys.time() - start, units = "secs"))
}

for (trial in seq_len(as.integer(arguments[5]))) {
  table <- matrix(readBin(input, "double", n * (p + 1)), n, byrow = TRUE)
  X <- table[, 1:p, drop = FALSE]
  y <- table[, p + 1]
  design <- cbind(1, X)
  # The quickest forms: no formula, and no robust distances.
  mm <- timed(lmrob.fit(design, y, control))
  lts <- timed(ltsReg(X, y, mcd = FALSE))
  s <- timed(lmrob.S(design, y, control))
  writeBin(unname(c(mm$seconds, lts$seconds, s$seconds, lts$value$raw.coefficients, s$value$coefficients)), output)
}
close(input)
close(output)
