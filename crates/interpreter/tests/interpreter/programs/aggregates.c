#include <stddef.h>
#include <stdio.h>

struct point { short x; long y; };
typedef struct { char tag; struct point corner[2]; float weight; char name[5]; } shape;

int primes[8] = {2, 3, [5] = 13, 17};
int grid[2][3] = {1, 2, 3, {4}};
shape unit = {'u', {{1, 2}, [1].y = 4}, .name = "box"};
const char *words[] = {"one", "two" "fold", &"xthree"[1]};
int *inside = &grid[1][0];
struct point origin;

static struct point mirrored(struct point p) { p.x = -p.x; return p; }
static shape renamed(shape s, char initial) { s.name[0] = initial; return s; }

static long trace(int n, int m[n][n]) {
    long sum = 0;
    for (int i = 0; i < n; i++) sum += m[i][i];
    return sum;
}

static void show(const shape *s) {
    printf("%d %d %ld %d %ld %g %s\n", s->tag, s->corner[0].x, s->corner->y, (*s).corner[1].x,
           s->corner[1].y, s->weight, s->name);
}

int main(void) {
    printf("%zu %zu %zu %zu\n", sizeof(shape), offsetof(shape, name), sizeof grid[0], sizeof words);
    for (int i = 0; i < 8; i++) printf("%d ", primes[i]);
    printf("%d %d %d %s %s\n", grid[0][2], grid[1][1], *inside, words[1], words[2]);
    shape copy = unit, blank = {0}, several[2] = {[1] = {.weight = 0.5f, .tag = 3}};
    copy.corner[0] = mirrored(copy.corner[0]);
    blank = renamed(blank, 'q');
    show(&unit); show(&copy); show(&blank); show(several + 1);
    struct point chosen = copy.tag ? copy.corner[0] : origin, again;
    again = chosen = mirrored(chosen);
    printf("%d %ld %c\n", again.x, mirrored((struct point){7, 8}).y, renamed(unit, 'f').name[0]);
    char exact[3] = "abc", roomy[6] = "ab", counted[] = {'x', 0};
    printf("%c %d %zu %s\n", exact[2], roomy[5], sizeof counted, counted);
    for (int n = 1; n < 5; n++) {
        int square[n][n], fresh[3] = {n};
        struct point row[n + 1];
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) square[i][j] = i * 10 + j;
        row[n].y = fresh[0] + fresh[2]++;
        printf("%ld %zu %zu %ld\n", trace(n, square), sizeof square, sizeof square[0], row[n].y);
    }
    static long sieve[5000];
    for (int i = 4999; i >= 0; i -= 7) sieve[i] = i;
    long total = 0;
    for (int i = 0; i < 5000; i++) total += sieve[i] * i;
    printf("%ld\n", total);
}
