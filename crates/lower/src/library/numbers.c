// <stdlib.h> and <math.h>. A result that its type cannot hold is an overflow, as in the user's code.
// Digits are summed below zero, where there is room for the least value.
int atoi(const char *s) {
  size_t i = 0;
  while (s[i] == ' ' || (s[i] >= '\t' && s[i] <= '\r')) i++;
  bool is_negative = s[i] == '-';
  if (is_negative || s[i] == '+') i++;
  int n = 0;
  for (; s[i] >= '0' && s[i] <= '9'; i++) n = n * 10 - (s[i] - '0');
  return is_negative ? n : -n;
}

long atol(const char *s) {
  size_t i = 0;
  while (s[i] == ' ' || (s[i] >= '\t' && s[i] <= '\r')) i++;
  bool is_negative = s[i] == '-';
  if (is_negative || s[i] == '+') i++;
  long n = 0;
  for (; s[i] >= '0' && s[i] <= '9'; i++) n = n * 10 - (s[i] - '0');
  return is_negative ? n : -n;
}

void *calloc(size_t count, size_t size) {
  if (size && count > SIZE_MAX / size) return __set_errno(ENOMEM), NULL;
  void *block = malloc(count * size);
  return block ? memset(block, 0, count * size) : NULL;
}

long lround(double x) { return (long)round(x); }
long lroundf(float x) { return (long)roundf(x); }
long llround(double x) { return (long)round(x); }
long llroundf(float x) { return (long)roundf(x); }
long lrint(double x) { return (long)rint(x); }
long lrintf(float x) { return (long)rintf(x); }
long llrint(double x) { return (long)rint(x); }
long llrintf(float x) { return (long)rintf(x); }

double modf(double x, double *whole) {
  *whole = trunc(x);
  return copysign(isinf(x) ? 0.0 : x - trunc(x), x);
}

float modff(float x, float *whole) {
  *whole = truncf(x);
  return copysignf(isinf(x) ? 0.0f : x - truncf(x), x);
}

unsigned long __strtol(const char *s, char **end, int base, bool is_signed) {
  if (base < 0 || base == 1 || base > 36) return errno = EINVAL, 0;
  size_t i = 0, stop = 0;
  while (s[i] == ' ' || (s[i] >= '\t' && s[i] <= '\r')) i++;
  bool is_negative = s[i] == '-', is_beyond = false;
  if (is_negative || s[i] == '+') i++;
  if ((!base || base == 16) && s[i] == '0' && (s[i + 1] | 32) == 'x') base = 16, stop = i + 1, i += 2;
  if (!base) base = s[i] == '0' ? 8 : 10;
  unsigned long n = 0, most = is_signed ? (unsigned long)LONG_MAX + is_negative : ULONG_MAX;
  for (;; stop = ++i) {
    int letter = s[i] | 32;
    int digit = s[i] >= '0' && s[i] <= '9' ? s[i] - '0' : letter >= 'a' ? letter - 'a' + 10 : 36;
    if (digit >= base) break;
    if (n > (most - digit) / base) is_beyond = true;
    n = is_beyond ? most : n * base + digit;
  }
  if (end) *end = (char *)s + stop;
  if (is_beyond) errno = ERANGE;
  return is_negative && (is_signed || !is_beyond) ? -n : n;
}

long strtol(const char *s, char **end, int base) { return __strtol(s, end, base, true); }
unsigned long strtoul(const char *s, char **end, int base) { return __strtol(s, end, base, false); }

void *reallocarray(void *old, size_t count, size_t size) {
  if (size && count > SIZE_MAX / size) return __set_errno(ENOMEM), NULL;
  return realloc(old, count * size);
}

double difftime(long end, long start) { return end - start; }
double scalbn(double x, int exponent) { return ldexp(x, exponent); }
float scalbnf(float x, int exponent) { return ldexpf(x, exponent); }
int isgreater(double x, double y) { return x > y; }
int isgreaterequal(double x, double y) { return x >= y; }
int isless(double x, double y) { return x < y; }
int islessequal(double x, double y) { return x <= y; }
int islessgreater(double x, double y) { return x < y || x > y; }
int isunordered(double x, double y) { return x != x || y != y; }

// The number of digits at `s`, which are hexadecimal if `is_hexadecimal`.
size_t __count_digits(const char *s, bool is_hexadecimal) {
    size_t n = 0;
    while ((s[n] >= '0' && s[n] <= '9') || (is_hexadecimal && (s[n] | 32) >= 'a' && (s[n] | 32) <= 'f')) n++;
    return n;
}

// The length of the digits, the point and the exponent at `s`, or 0 if there is no digit.
size_t __measure_digits(const char *s, bool is_hexadecimal) {
    size_t digit_count = __count_digits(s, is_hexadecimal), n = digit_count;
    if (s[n] == '.') digit_count += __count_digits(s + n + 1, is_hexadecimal), n = digit_count + 1;
    if (!digit_count) return 0;
    if ((s[n] | 32) != (is_hexadecimal ? 'p' : 'e')) return n;
    size_t start = n + 1 + (s[n + 1] == '-' || s[n + 1] == '+'), exponent_length = __count_digits(s + start, false);
    return exponent_length ? start + exponent_length : n;
}

// The length of the longest prefix of `s` that `strtod` converts, without the parentheses after a NaN.
size_t __measure_float(const char *s) {
    size_t i = 0, n = 0;
    while (s[i] == ' ' || (s[i] >= '\t' && s[i] <= '\r')) i++;
    if (s[i] == '-' || s[i] == '+') i++;
    if (!strncasecmp(s + i, "inf", 3)) return i + (strncasecmp(s + i, "infinity", 8) ? 3 : 8);
    if (!strncasecmp(s + i, "nan", 3)) return i + 3;
    if (s[i] == '0' && (s[i + 1] | 32) == 'x' && (n = __measure_digits(s + i + 2, true))) return i + 2 + n;
    return (n = __measure_digits(s + i, false)) ? i + n : 0;
}

double strtod(const char *s, char **end) {
    size_t length = __measure_float(s);
    char text[length + 1];
    double value = 0;
    memmove(text, s, length);
    text[length] = 0;
    if (length) sscanf(text, "%lf", &value);
    if (value != value && s[length] == '(') {
        size_t close = length + 1;
        while (s[close] == '_' || isalnum((unsigned char)s[close])) close++;
        if (s[close] == ')') length = close + 1;
    }
    if (end) *end = (char *)s + length;
    return value;
}

double atof(const char *s) { return strtod(s, NULL); }
