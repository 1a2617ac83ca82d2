#include <stdio.h>
#include <stdlib.h>

static int is_odd(unsigned n);
static int is_even(unsigned n) { return n == 0 || is_odd(n - 1); }
static int is_odd(unsigned n) { return n != 0 && is_even(n - 1); }
static int ackermann(int m, int n) { return !m ? n + 1 : ackermann(m - 1, n ? ackermann(m, n - 1) : 1); }
static int ticket(void) { static int next = 40; return next++; }

static int classify(long x) {
    int score = 0;
    switch (x) {
    case -1: score += 1;
    default: score += 10;
    case 'a': score += 100; break;
    case 2:
    case 1L << 40: { int inner = 7; return inner; }
    case 3: switch (score) { case 0: score = 5; break; } score++;
    }
    return score;
}

static int unrolled(int count) {
    int sum = 0, turns = (count + 2) / 3;
    switch (count % 3) {
    case 0: do { sum += 1;
    case 2:      sum += 10;
    case 1:      sum += 100;
            } while (--turns > 0);
    }
    return sum;
}

static int tangle(int n) {
    int steps = 0;
    if (n & 1) goto odd;
even:
    n /= 2;
    if (++steps, n == 1) goto done;
    if (n % 2 == 0) goto even;
odd:
    n = 3 * n + 1;
    steps++;
    goto even;
done:
    return steps;
}

static void leave(int depth) {
    if (depth == 0) exit(9);
    leave(depth - 1);
    puts("not reached");
}

int main(void) {
    for (int i = -1; i < 5; i++) printf("%d ", classify(i));
    printf("%d %d\n", classify('a'), classify(1L << 40));
    for (int i = 1; i < 9; i++) printf("%d %d %d\n", unrolled(i), tangle(i + 1), is_even(i));
    for (int i = 0, j = 9; i < j; i++, j--) {
        if (i == 1) continue;
        for (;;) {
            int i = j;
            if (i > 0) break;
        }
        switch (i) { case 2: continue; case 3: break; }
        printf("%d:%d ", i, j);
    }
    int n = 0;
    do { if (++n < 3) continue; n += 10; } while (n < 2);
    while (n --> 0) if (n) ; else putchar('z');
    ticket();
    printf(" %d %d %d\n", n, ticket(), ackermann(2, 3));
    leave(3);
}
