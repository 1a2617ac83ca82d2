#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#define KIND(x) _Generic((x), int: "int", unsigned: "unsigned", double: "double", const int *: "pointer", default: "other")

struct pair { int a, b; };

static long combine(count, text, pair, scale, implicit)
    register char *text;
    struct pair *pair;
    unsigned char count, scale;
{
    return text[count] * scale + pair->b + implicit;
}

static const short classes[2][6] = {[0 ... 1][1 ... 3] = 7, [1][2] = -1, 4};
static wchar_t title[] = L"caf\u00e9" "\x1234";
static volatile int ticks;

int main(void) {
    struct pair pairs[4] = {[1 ... 2] = {5, 6}, {7, 8}};
    printf("%ld %d %d\n", combine(1, "xy", pairs + 2, 2, 1000), pairs[0].a, pairs[3].b);
    for (int i = 0; i < 12; i++) printf("%d ", classes[i / 6][i % 6]);
    unsigned short units[] = u"a\U0001F600";
    printf("%zu %zu %d %d %zu %x %d\n", sizeof title, wcslen(title), title[3], L"ab"[1], sizeof units, units[2], L'\xffffffff');
    const int limit = 3;
    printf("%s %s %s %s %s\n", KIND(limit), KIND(1u), KIND(1.0), KIND(&limit), KIND(pairs));
    volatile signed char level = 100;
    level += 100, ticks = level, ticks++;
    printf("%d %d\n", level, ticks);
    char line[] = ",a,,b;c";
    for (char *field = strtok(line, ",;"); field; field = strtok(NULL, ",;")) puts(field);
    const char *numbers[] = {" -1.5e3x", "1e+", ".5.", ".", "0x1.8p1", "0x", "0x.p", "-Infinit", "infinity", "nan(a_1)b", "nan(", "1e999", "+", "4.9e-324"};
    for (int i = 0; i < 14; i++) {
        char *end;
        double number = strtod(numbers[i], &end);
        printf("%.17g %s\n", number == number ? number : 0, end);
    }
    return atof("7.9");
}
