#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#define LOG(format, ...) printf(#format ": " format "\n", ##__VA_ARGS__)
#define FIELD(name) unsigned flag_##name : 1
#if defined(LOG) && __STDC_VERSION__ >= 201112L
#define LARGER(a, b) ({ typeof(a) left = (a); left > (b) ? left : (b); })
#else
#error C11 is needed
#endif

typedef struct node {
    struct node *next;
    union { int whole; unsigned char bytes[4]; };
    FIELD(seen), : 0;
    _Static_assert(sizeof(int) == 4, "int");
    int rest[];
} node;;
enum colour { RED, GREEN = 1 << 2, BLUE, };
static const int table[2][3] = { [1] = { 1, [1 ... 2] = 0b11 }, [0][0] = 'a', };
extern int unspecified(), (*handlers[2])(int (*)(void), char *[]) __asm__("other");
long double wide; double _Complex z; unsigned __int128 huge; _Atomic(int) shared; _Alignas(8) char cell;

static inline __attribute__((unused)) int total(int count, ...) {
    va_list list;
    va_start(list, count);
    volatile int sum = 0;
    while (count--) sum += va_arg(list, int);
    __asm__ volatile("" : "+r"(count) :: "memory");
    return sum ?: -1;
}

int walk(int n, const int row[static restrict 8], double grid[n][n]) {
    int scratch[n + 1], *p = (int[]){ 1, 2 };
    for (size_t i = 0, j = offsetof(node, bytes[1]); i < j; i++, j--) scratch[i] = *p++ & ~row[i] % 3;
    switch (n) {
    case 1 ... 3:
    case BLUE: n <<= _Alignof(long); __attribute__((fallthrough));
    default: int late = sizeof n + sizeof(node) + sizeof (int){ 0 }; n ^= late;
    }
    do if (n > 9) goto done; else if (!n) continue; else again: n = LARGER(n, (int)grid[0][0]); while (0);
    for (;;) break;
    LOG("%s %f", __func__, _Generic(n, int: 0x1.8p1f, default: .5));
done:
}
