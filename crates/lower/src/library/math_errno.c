// How <math.h> sets `errno`. Each helper takes a function's operands and its result.
void __check_root(double x, double y, double result) {
  if (x < 0) errno = EDOM;
}

void __check_logarithm(double x, double y, double result) {
  if (x < 0) errno = EDOM;
  else if (x == 0) errno = ERANGE;
}

void __check_log1p(double x, double y, double result) {
  if (x < -1) errno = EDOM;
  else if (x == -1) errno = ERANGE;
}

void __check_inverse_circular(double x, double y, double result) {
  if (x < -1 || x > 1) errno = EDOM;
}

void __check_acosh(double x, double y, double result) {
  if (x < 1) errno = EDOM;
}

void __check_atanh(double x, double y, double result) {
  if (x < -1 || x > 1) errno = EDOM;
  else if (x == -1 || x == 1) errno = ERANGE;
}

void __check_circular(double x, double y, double result) {
  if (isinf(x)) errno = EDOM;
}

void __check_remainder(double x, double y, double result) {
  if ((isinf(x) || y == 0) && !isnan(x) && !isnan(y)) errno = EDOM;
}

void __check_overflow(double x, double y, double result) {
  if (isinf(result) && isfinite(x) && isfinite(y)) errno = ERANGE;
}

// The exact result is zero or infinite only where `x` is.
void __check_range(double x, double y, double result) {
  if ((isinf(result) || result == 0) && isfinite(x) && isfinite(y) && x != 0) errno = ERANGE;
}

void __check_pow(double x, double y, double result) {
  if (!isfinite(x) || !isfinite(y)) return;
  if (isnan(result)) errno = EDOM;
  else if (isinf(result) || (result == 0 && x != 0)) errno = ERANGE;
}

void __check_tgamma(double x, double y, double result) {
  if (isnan(result) && !isnan(x)) errno = EDOM;
  else if ((isinf(result) || result == 0) && isfinite(x)) errno = ERANGE;
}

void __check_nextafter(double x, double y, double result) {
  if (x != y && x != 0 && (isinf(result) || fabs(result) < 0x1p-1022)) errno = ERANGE;
}

void __check_nextafterf(double x, double y, double result) {
  if (x != y && x != 0 && (isinf(result) || fabs(result) < 0x1p-126)) errno = ERANGE;
}
