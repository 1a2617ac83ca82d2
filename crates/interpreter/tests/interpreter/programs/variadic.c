#include <stdarg.h>
#include <stdio.h>

struct range { long low, high; };

static struct range measure(int count, ...) {
    va_list list, copy;
    va_start(list, count);
    va_copy(copy, list);
    struct range range = {va_arg(copy, int), 0};
    while (count--) range.high += va_arg(list, int);
    va_end(copy), va_end(list);
    return range;
}

static double next_number(char kind, va_list *list) {
    return kind == 'f' ? va_arg(*list, double) : kind == 'l' ? va_arg(*list, long) : *va_arg(*list, int *);
}

static double sum(const char *kinds, ...) {
    va_list list;
    double total = 0;
    va_start(list, kinds);
    while (*kinds) total += next_number(*kinds++, &list);
    va_end(list);
    return total;
}

static void report(size_t size, const char *format, ...) {
    char buffer[200] = "untouched";
    va_list list;
    va_start(list, format);
    int length = vsnprintf(buffer, size, format, list);
    va_end(list);
    va_start(list, format);
    int printed = vfprintf(stdout, format, list);
    va_end(list);
    printf(" [%s] %d %d\n", buffer, length, printed);
}

int main(void) {
    int five = 5;
    struct range range = measure(3, 'a', (short)-2, five);
    printf("%ld %ld %g %g\n", range.low, range.high, sum("flp", 0.5f, 1L << 40, &five), sum(""));
    for (size_t size = 0; size < 200; size = size * 4 + 1) {
        report(size, "%d%% %s %c|%5d|%-5u|%05x|%+.3d", -7, "text", 'c', 42, -1, 255, 9);
        report(size, "%ld %zu %hhd %llX %*d %.*s %-4c|", -1L << 40, sizeof five, 300, 48879LL, -4, 1, 2, "abc", 'z');
        report(size, "%f %8.2e %g %#o %i", 1.5, 12345.678, 0.0001, 8, -3);
    }
    report(9, "");
}
