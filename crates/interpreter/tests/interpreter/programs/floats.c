#include <float.h>
#include <math.h>
#include <stdio.h>

static float third(float x) { return x / 3; }

int main(void) {
    double samples[] = {0.0, -0.0, 0.1, -2.5, 3.5, 1e-310, 16777217, 1e300, INFINITY};
    for (int i = 0; i < 9; i++) {
        double x = samples[i];
        float single = x;
        printf("%.17g %.9g %.17g %.9g\n", x * 3, third(x), single + 0.1, single * 0.1f);
        printf("%g %g %g %g %g %g\n", floor(x), ceil(x), round(x), trunc(x), rint(x), -x);
        printf("%.17g %g %g %g\n", sqrt(fabs(x)), copysign(1, x), fmax(x, 1), 1 / x);
        for (int j = 0; j < 9; j++) {
            double ratio = x / samples[j];
            printf("%d%d%d%d%d ", ratio < 1, ratio >= 1, ratio != ratio, !ratio, isnan(ratio) != 0);
        }
        printf("%d %d\n", isinf(x) != 0, isfinite(single) != 0);
    }
    float sum = 0;
    for (int i = 0; i < 1000; i++) sum += 0.1;
    sum++;
    printf("%.9g %d %d %g\n", sum, 0.1f == 0.1, 1 + DBL_EPSILON > 1, 0x1.8p1 + 1 / 2);
    int exponent;
    double whole, fraction = frexp(48.0, &exponent), rest = modf(-3.25, &whole);
    printf("%g %d %g %g %g %g\n", fraction, exponent, ldexp(3, -2), whole, rest, fmod(-7.5, 2));
    printf("%.10f %.10f %.10f %.10f\n", sin(1), cos(M_PI / 3), tan(0.5), atan2(-1, -2));
    printf("%.10f %.10f %.10f %g %.4f\n", exp(1), log(10), log10(2), pow(2, 10), sinf(1));
    double cells[2] = {NAN, 1};
    cells[1] = cells[0];
    printf("%d %.9g\n", cells[1] == cells[1], (float)9007199791611905L);
}
