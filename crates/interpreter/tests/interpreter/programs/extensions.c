#define _GNU_SOURCE
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

int main(void) {
    const char *numbers[] = {"", " -12x", "+0x1F", "0x", "0xg", "017", "09", "zZ{", "- 1", "@`",
        "9223372036854775807", "9223372036854775808", "-9223372036854775808",
        "-9223372036854775809", "18446744073709551615", "-18446744073709551616"};
    int bases[] = {0, 2, 10, 16, 36, 37};
    for (int i = 0; i < 16; i++)
        for (int j = 0; j < 6; j++) {
            char *end = (char *)numbers[i];
            errno = 0;
            long number = strtol(numbers[i], &end, bases[j]);
            printf("%ld %td %d, ", number, end - numbers[i], errno);
            errno = 0;
            unsigned long natural = strtoull(numbers[i], NULL, bases[j]);
            printf("%lu %d\n", natural, errno);
        }
    char line[] = ",a,,bc; d,", copy[16], *rest, *word;
    printf("%td\n", stpcpy(copy, line) - copy);
    for (word = strtok_r(line, ",; ", &rest); word; word = strtok_r(NULL, ",; ", &rest)) puts(word);
    for (rest = copy; (word = strsep(&rest, ",;"));) printf("[%s]", word);
    *(char *)mempcpy(copy, "banana", 6) = 0;
    printf("%td %td\n", strchrnul(copy, 'x') - copy, (char *)memrchr(copy, 'n', 5) - copy);
    bcopy(copy, copy + 1, 3);
    bzero(copy + 5, 2);
    printf("%s %d %d\n", copy, strncasecmp(copy, "BBAx", 3), strncasecmp(copy, "BBAx", 4) < 0);
    printf("%x %x %x %x %d\n", htons(0x1234), ntohs(0xff), htonl(0x12345678), ntohl(1), toascii(200));
    for (unsigned long x = 1; x; x = x < 99 ? x + 1 : x * 6) {
        printf("%d %d ", __builtin_clzl(x), __builtin_ctzl(x));
        if ((unsigned)x) printf("%d %d\n", __builtin_clz(x), __builtin_ctz(x));
    }
    double values[] = {1, 2, NAN};
    for (int i = 0; i < 9; i++) {
        double x = values[i / 3], y = values[i % 3];
        printf("%d%d%d", isgreater(x, y), isgreaterequal(x, y), isless(x, y));
        printf("%d%d%d ", islessequal(x, y), islessgreater(x, y), isunordered(x, y));
    }
    printf("%g %d\n", scalbn(1.5, 4), reallocarray(NULL, -1, 2) == NULL);
    return 0;
}
