/* What a batch of versions shares with runtime.c. The headers come first, so that the macros which
   prefix a version's names never apply to them. */
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* One version of a pair. A member is null if the version does not define it. */
struct version {
    int (*call_entry)(int x, int y, int *p, int *q, const char *text, int (*hook)(int));
    int *counter, *table, *limit, *hidden;
    int (*peek)(void);
    void (*poke)(int);
};

/* The old and the new version of each pair, in that order. */
extern const struct version versions[];
