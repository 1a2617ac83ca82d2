#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

double result;

#define SHOW(call) errno = 0, result = call, printf(" %d", errno);
#define UNARY(name) printf(#name " %d:", i); SHOW(name(x)) SHOW(name##f(x)) putchar('\n');
#define BINARY(name) printf(#name " %d %d:", i, j); SHOW(name(x, y)) SHOW(name##f(x, y)) putchar('\n');

int main(void) {
    double values[] = {0, -0.0, 0.5, 1, -1, -2.5, -3, 40, -200.5, 800, -2000, -7000, 1e-42, 1e-320,
                       FLT_MAX, DBL_MAX, -DBL_MAX, INFINITY, -INFINITY, NAN};
    int count = sizeof values / sizeof *values;
    for (int i = 0; i < count; i++) {
        double x = values[i];
        UNARY(acos) UNARY(acosh) UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh) UNARY(cbrt)
        UNARY(ceil) UNARY(cos) UNARY(cosh) UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(exp2)
        UNARY(expm1) UNARY(lgamma) UNARY(log) UNARY(log10) UNARY(log1p) UNARY(log2) UNARY(rint)
        UNARY(sin) UNARY(sinh) UNARY(sqrt) UNARY(tan) UNARY(tanh) UNARY(tgamma)
        SHOW(ldexp(x, 2000)) SHOW(ldexp(x, -2200)) SHOW(scalbnf(x, 3)) putchar('\n');
        for (int j = 0; j < count; j++) {
            double y = values[j];
            BINARY(atan2) BINARY(fdim) BINARY(fmod) BINARY(hypot) BINARY(nextafter) BINARY(pow)
            BINARY(remainder)
        }
    }
    size_t size = SIZE_MAX;
    SHOW(!calloc(size, 2))
    return 0;
}
