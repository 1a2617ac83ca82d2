#define _GNU_SOURCE
#include <byteswap.h>
#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

int main(void) {
    printf("%d\n", rand());
    unsigned seeds[] = {0, 1, 42, 2147483647, 2147483648, 4294967295};
    for (int i = 0; i < 6; i++) {
        srand(seeds[i]);
        for (int j = 0; j < 40; j++) printf(" %ld", j % 2 ? rand() : random());
        putchar('\n');
    }
    printf("%d %d %d %d\n", strcmp("a", "e"), strcmp("ex", "ay"), strcmp("ab", "ab"),
           memcmp("a\0z", "a\0b", 3));
    printf("%x %x %lx %x\n", htobe16(0x1234), be32toh(0x1020304), bswap_64(0x102), htole32(5));
    char text[] = "One two, one TWO", copy[8];
    printf("%s|%s|%s\n", index(text, 'o'), rindex(text, 'o'), strcasestr(text, "ONE Two"));
    printf("%s|%d\n", (char *)memmem(text, 16, "TW", 2), !memmem(text, 14, "TW", 2));
    printf("%td ", stpncpy(copy, "abc", 8) - copy);
    printf("%td %s\n", (char *)memccpy(copy, text, 'n', 8) - copy, copy);
    explicit_bzero(text + 3, 2);
    printf("%zu\n", fwrite(text, 2, 3, stdout));
    printf("%zu\n", fwrite("literal", 3, 2, stdout));
    fflush(stdout);
    printf("lost");
    fputs("not compared\n", stderr);
    puts("lost too");
    _exit(7);
}
