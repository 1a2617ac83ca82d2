#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

union word { uint8_t bytes[4]; uint32_t whole; float real; struct { unsigned low : 4, high : 28; }; };
struct value { char kind; union { short small; double real; char text[11]; }; int last; };
union link { long number; const char *text; };
struct node { int key; struct hook { int is_set; } hook; };

static union word constants[] = {{{1, 2, 3, 4}}, {.whole = 0x80706050}, {.real = 1.5f}, {.high = 5, .low = 2}};
static struct value values[] = {{'s', {-2}, 7}, {'r', .real = -0.25, 8}, {'t', .text = "abcdefghij"}};
static union link greeting = {.text = "hello"};

static union word swapped(union word word) {
    return (union word){{word.bytes[3], word.bytes[2], word.bytes[1], word.bytes[0]}};
}

int main(void) {
    for (int i = 0; i < 4; i++) printf("%08x %08x %d\n", constants[i].whole, swapped(constants[i]).whole, constants[i].low);
    printf("%d %g %s %d %d\n", values[0].small, values[1].real, values[2].text, values[0].last, values[1].last);
    struct value copy = values[1];
    copy.text[7] ^= 0x80;
    union link link = {42};
    printf("%g %ld ", copy.real, link.number);
    link = greeting;
    printf("%s %zu %zu %zu\n", link.text, sizeof copy, offsetof(struct value, last), _Alignof(union word));
    struct node node = {9};
    struct node *outer = (struct node *)((uintptr_t)&node.hook - (size_t)&((struct node *)0)->hook);
    printf("%d %d %d\n", outer->key, (int)((uintptr_t)outer % _Alignof(int)), (char *)(intptr_t)(node.key - 9) == NULL);
}
