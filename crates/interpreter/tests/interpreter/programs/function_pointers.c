#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int operation(int, int);
static int add(int a, int b) { return a + b; }
static int subtract(int a, int b) { return a - b; }
static operation *const operations[] = {add, &subtract, NULL};
static operation *choose(int index) { return index ? operations[index] : *add; }
static struct { void *(*allocate)(size_t); void (*release)(void *); } hooks = {malloc, free};

static int fold(operation step, const int *items, int count) {
    return count == 1 ? items[0] : (**step)(fold(step, items, count - 1), items[count - 1]);
}

struct entry { int key; const char *name; };

static int compare_keys(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    printf("%s%s ", a->name, b->name);
    return a->key - b->key;
}

int main(void) {
    int items[] = {20, 3, 4};
    for (operation *const *step = operations; *step; step++) printf("%d %d\n", fold(*step, items, 3), *step == add);
    printf("%d %d %d\n", choose(1)(5, 7), choose(2) == 0, !choose(0));
    char *text = hooks.allocate(8);
    size_t (*measure)(const char *) = strlen;
    double (*root)(double) = sqrt;
    int (*classes[])(int) = {isalpha, toupper};
    printf("%zu %g %d %c %d\n", measure(strcpy(text, "four")), root(6.25), !!classes[0]('7'), classes[1]('q'), !!(isdigit)('7'));
    hooks.release(text);
    void (*erased)(void) = (void (*)(void))subtract;
    printf("%d\n", ((operation *)erased)(1, 2));
    struct entry entries[] = {{3, "a"}, {1, "b"}, {3, "c"}, {0, "d"}, {1, "e"}, {9, "f"}, {2, "g"}}, key = {2, "k"};
    qsort(entries, 7, sizeof *entries, compare_keys);
    for (int i = 0; i < 7; i++) fputs(entries[i].name, stdout);
    struct entry *found = bsearch(&key, entries, 7, sizeof key, compare_keys);
    key.key = 5;
    printf("%s\n", found->name);
    return bsearch(&key, entries, 7, sizeof key, compare_keys) == NULL;
}
