# Generates the files in this folder: Rscript write.R. It needs haven and bit64.
# The t.* files hold the table of tests/fca/test_types.py, as far as their formats can.
steps <- c(2, 4, 3, 0, 0, 4, 1, 5, 4, 1, 2, 5, 0, 3, 5, 2, 1, 3)
n <- ifelse(steps == 5, NA, steps)
scale <- c("Never", "Rarely", "Sometimes", "Often", "Always")
grades <- c("z", "a", "y", "b", "x")
t <- tibble::tibble(
  integer = as.integer(n * 7 - 9),
  long = bit64::as.integer64("1152921504606846976") + as.integer(n),
  double = 0.1 + n * 2^-45,
  truth = n > 2,
  label = c("O'Hara", "K\u00f6ln", "a, b", "x", "zz")[n + 1],
  category = factor(c("e", "d", "c", "b", "a")[n + 1]),
  scale = factor(scale[n + 1]),
  ordered = factor(grades[n + 1], grades, ordered = TRUE),
  date = as.Date("2020-03-27") + n,
  moment = as.POSIXct("2020-03-27", tz = "UTC") + n * 7 * 3600,
  zoned = as.POSIXct("2020-03-27", tz = "Asia/Tokyo") + n * 7 * 3600,
  time = hms::hms(hours = 8.5 + 2 * n),
  duration = as.difftime(n * 11 + 1, units = "hours"),
  y = as.integer(steps > 2)
)
saveRDS(t, "t.rds")
plain <- t[c("integer", "double", "truth", "label", "date", "moment", "time", "y")]
suppressWarnings(haven::write_sas(plain, "t.sas7bdat"))

first <- data.frame(x = addNA(factor(c("a", NA, "b"))), y = 1:3, row.names = c("p", "q", "r"))
second <- data.frame(x = 1:4, y = haven::labelled(c(0, 1, 1, 0), c(no = 0, yes = 1)))[-1, ]
other <- 1:3
save(first, second, other, file = "several.RData", compress = "xz")
saveRDS(other, "vector.rds")
saveRDS(data.frame(x = 1:2, x = 3:4, check.names = FALSE), "repeated.rds")
