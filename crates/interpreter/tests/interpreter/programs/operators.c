#include <limits.h>
#include <stdio.h>

#define SQUARE(x) ((x) * (x))
#define SHOW(...) printf(#__VA_ARGS__ " = %ld\n", (long)(__VA_ARGS__))

int calls;
static int note(int x) { calls = calls * 10 + x; return x; }

int main(void) {
    int samples[] = {-7, -1, 0, 3, 31, INT_MAX};
    for (int i = 0; i < 6; i++)
        for (int j = 0; j < 6; j++) {
            int a = samples[i], b = samples[j];
            printf("%d %d %d %d %d %d", a + b, a - b, a * b, a & b, a | b, a ^ b);
            printf(" %d%d%d%d%d%d%d%d", a < b, a <= b, a > b, a >= b, a == b, a != b, a && b, a || b);
            if (b) printf(" %d %d %u %u", a / b, a % b, (unsigned)a / b, (unsigned)a % b);
            if (b >= 0 && b < 32) printf(" %d %d %u %ld", a << b, a >> b, (unsigned)a >> b, (long)a << (b + 32));
            printf(" %d %d %d\n", -a, ~a, !a);
        }
    int x = 5, a[4] = {1, 2, 3, 4}, *p = a, i = 0;
    SHOW(x++); SHOW(++x); SHOW(x--); SHOW(--x);
    SHOW(x += 3); SHOW(x -= 10); SHOW(x *= -7); SHOW(x /= 4);
    SHOW(x <<= 4); SHOW(x >>= 1); SHOW(x |= 5); SHOW(x &= 23); SHOW(x ^= 9); SHOW(x *= 1.5);
    SHOW(a[i++] += 10); SHOW(i); SHOW(*p++); SHOW((*p)++); SHOW(++*p); SHOW(*++p); SHOW(2[a]);
    SHOW((x = 2, x + 1)); SHOW(x = i = 9); SHOW(SQUARE(x + 1)); SHOW(sizeof x++); SHOW(x);
    SHOW(1 + 2 * 3 << 1 & 12 | 1); SHOW(x > 3 ? x > 20 ? 1 : 2 : 3); SHOW(- - x); SHOW(3 > 2 > 1);
    SHOW(note(0) && note(1)); SHOW(note(2) || note(3)); SHOW(note(4) ? note(5) : note(6)); SHOW(calls);
    char c = 100;
    unsigned char u = 3;
    short s = -1;
    SHOW(c += 100); SHOW(c >>= 1); SHOW(u -= 4); SHOW(u++); SHOW(u); SHOW(s /= 2u); SHOW(c = 300);
    unsigned long hash = 14695981039346656037ul;
    for (i = 0; i < 100; i++) hash = (hash ^ i) * 1099511628211ul * hash + (hash >> 63) + (hash << 63);
    printf("%lu %lu %lu\n", hash, hash / 10, hash % 9223372036854775809ul);
}
