#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct node { int value; struct node *next; };

static void swap(int *a, int *b) { int t = *a; *a = *b; *b = t; }

static void insert(struct node **link, int value) {
    while (*link && (*link)->value < value) link = &(*link)->next;
    struct node *fresh = malloc(sizeof *fresh);
    *fresh = (struct node){value, *link};
    *link = fresh;
}

int main(void) {
    int a[6] = {5, 4, 3, 2, 1, 0}, *low = a, *high = a + 6;
    while (low < --high) swap(low++, high);
    printf("%d %d %td %d %d\n", a[0], high[-1], high - low, low == &a[3], !low);
    int m[2][3] = {{1, 2, 3}, {4, 5, 6}}, (*row)[3] = m, *rows[] = {m[1], m[0]}, **each = rows;
    printf("%d ", row++[1][2]);
    printf("%d %d %td\n", **row, each[1][1], (char *)row - (char *)m);

    struct node *list = NULL;
    for (int i = 0; i < 9; i++) insert(&list, i * 5 % 9);
    for (struct node *next; list; list = next) {
        next = list->next;
        printf("%d ", list->value);
        free(list);
    }
    long *grown = calloc(2, sizeof(long));
    grown[1] = 11;
    grown = realloc(grown, 100 * sizeof(long));
    grown[99] = 12;
    printf("%ld %ld %ld\n", grown[0], grown[1], grown[99]);
    free(grown);
    free(NULL);

    float pi = 3.14159f;
    uint32_t bits;
    memcpy(&bits, &pi, sizeof bits);
    bits ^= 1u << 31;
    memcpy(&pi, &bits, sizeof bits);
    unsigned char *bytes = (unsigned char *)&bits;
    bytes[1] = 0xee;
    printf("%x %g %d %d\n", bits, pi, bytes[3], ((signed char *)bytes)[3]);

    char packed[32];
    int *original = &a[2], *restored;
    double half = 0.5, unpacked;
    memset(packed, 0x81, sizeof packed);
    memcpy(packed + 3, &original, sizeof original);
    memcpy(packed + 11, &half, sizeof half);
    memmove(packed + 5, packed + 3, 16);
    memcpy(&restored, packed + 5, sizeof restored);
    memcpy(&unpacked, packed + 13, sizeof unpacked);
    memcpy(&bits, packed + 19, sizeof bits);
    printf("%d %g %x\n", *restored, unpacked, bits);

    struct node cleared;
    memset(&cleared, 0, sizeof cleared);
    void *untyped = &cleared;
    printf("%d\n", ((struct node *)untyped)->next == NULL);
}
