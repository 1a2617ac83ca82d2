#include <assert.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int sign(int x) { return (x > 0) - (x < 0); }

int main(void) {
    const char *texts[] = {"", "a", "ab", "abc", "b", "\xe9t\xe9", "a b\tc"};
    for (int i = 0; i < 7; i++) {
        const char *s = texts[i], *found = strchr(s, 'b'), *last = strrchr(s, '\xe9');
        printf("%zu %td %td:", strlen(s), found ? found - s : -1, last ? last - s : -1);
        for (int j = 0; j < 7; j++) {
            const char *t = texts[j], *inside = strstr(s, t);
            printf(" %d,%d,%d", sign(strcmp(s, t)), sign(strncmp(s, t, 2)), sign(memcmp(s, t, 1)));
            printf(",%td", inside ? inside - s : -1);
        }
        putchar('\n');
    }
    char buffer[24];
    strcat(strcpy(buffer, "lock"), "step");
    strncat(buffer, "ping", 2);
    puts(buffer);
    strncpy(buffer, "ab", 4);
    printf("%s %d %s\n", buffer, buffer[3], buffer + 4);
    int length = snprintf(buffer, 6, "%d-%s", 1234, "tail");
    printf("%d %s %d ", length, buffer, snprintf(NULL, 0, "%5.1f", 2.0));
    length = sprintf(buffer, "%02x%c", 10, '!');
    printf("%d %s %.2s\n", length, buffer, "cut");
    for (int c = -1; c < 256; c++) {
        printf("%d%d%d%d", !isalpha(c), !isdigit(c), !isalnum(c), !isspace(c));
        printf("%d%d%d%d%d", !isupper(c), !islower(c), !ispunct(c), !isxdigit(c), !isprint(c));
        printf(" %d %d\n", toupper(c), tolower(c));
    }
    assert(abs(-4) == 4);
    fputs("out\n", stdout);
    fprintf(stderr, "not compared\n");
    length = fprintf(stdout, "%ld %d\n", labs(-5000000000), atoi(" -42x"));
    return length;
}
