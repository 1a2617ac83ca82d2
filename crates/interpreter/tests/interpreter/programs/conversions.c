#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum colour { RED, GREEN = 5, BLUE, DARK = -2 };
enum flags { LOW = 1, HIGH = 1 << 4 };
typedef unsigned char byte;

static char narrow(int x) { return x; }
static long widen(unsigned short x) { return x; }
static bool truth(double x) { return x; }

int main(void) {
    long samples[] = {0, 1, -1, 127, 128, 255, 256, -129, 32768, 65536, INT_MAX, INT_MIN,
                      UINT_MAX, 1L << 40, LONG_MAX, LONG_MIN};
    for (unsigned i = 0; i < sizeof samples / sizeof *samples; i++) {
        long x = samples[i];
        printf("%d %d %d %d %d ", (bool)x, (char)x, (byte)x, (int16_t)x, (uint16_t)x);
        printf("%d %u %lu %d %ld ", (int)x, (unsigned)x, (uint64_t)x, narrow(x), widen(x));
        printf("%.1f %.1f %.1f\n", (float)x, (double)x, (double)(unsigned long)x);
    }
    int minus = -1;
    unsigned one = 1;
    long wide = -1;
    byte top = 255;
    printf("%d %d %d %d\n", minus < one, wide < one, wide < 1ul, top + 1);
    printf("%u %ld %d %d\n", minus + one - 1, wide * one, ~top, -top >> 1);
    printf("%zu %zu %zu %zu\n", sizeof(top + top), sizeof 'a', sizeof(one + wide), sizeof(1 ? 1 : 1.f));
    printf("%zu %zu %zu %zu\n", sizeof 2147483648, sizeof 0x80000000, sizeof 1ll, sizeof "abc");
    printf("%d %d %d %d %d\n", '\377', '\x41', '\0', '\'', 017 + 0x1F + 0b11);
    printf("%d %d %d %d\n", truth(0.25), truth(-0.0), (int)-2.9, (byte)200.7);
    printf("%lu %ld %u\n", (unsigned long)1.8e19, (long)-9e18, (unsigned)-0.5);
    enum colour colour = BLUE;
    enum flags flags = LOW;
    printf("%d %d %d %d\n", colour, DARK, colour - 7 < 0, flags - 2 < 0);
    bool flag = 2;
    flag += 2;
    printf("%d ", flag);
    flag--;
    printf("%d ", flag);
    flag--;
    printf("%d\n", flag);
    return narrow(0x103);
}
