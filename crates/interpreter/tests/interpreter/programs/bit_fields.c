#include <stddef.h>
#include <stdio.h>
#include <string.h>

struct flags { unsigned mode : 3; int delta : 5; _Bool on : 1; unsigned : 2; unsigned char level : 7; };
struct mixed { char tag; int small : 4; int : 0; short wide : 12, more : 9; long whole : 64; unsigned full : 32; };
struct __attribute__((packed)) tight { char tag : 3; unsigned span : 30; long cross : 31; };
#pragma pack(2)
struct paired { char tag; int span : 30; char last; };
#pragma pack()
struct spaced { char tag; int count __attribute__((aligned(16))); long loose __attribute__((packed)); char last; };
struct __attribute__((aligned(32))) line { char tag; };
struct padded { char tag; long : 3; };

static struct flags defaults = {9, -3, 5, .level = 100};
static struct tight table[2] = {{-1, 0x2aaaaaaa, -5}, [1].cross = 7};

static void dump(const void *object, size_t size) {
    for (size_t i = 0; i < size; i++) printf("%02x", ((const unsigned char *)object)[i]);
    printf(" (%zu)\n", size);
}

int main(void) {
    struct flags flags;
    struct mixed mixed;
    struct tight tight;
    struct paired paired;
    memset(&flags, 0xff, sizeof flags);
    memset(&mixed, 0, sizeof mixed);
    memset(&tight, 0x55, sizeof tight);
    memset(&paired, 0, sizeof paired);
    for (int n = -40; n < 40; n += 13) {
        int stored = flags.mode = n;
        flags.delta += n;
        flags.on = n & 2;
        int before = flags.level++, after = --flags.mode;
        printf("%d %d %d %d %d %d\n", stored, flags.delta, flags.on, before, after, flags.mode - 8 < 0);
        mixed.small = n, mixed.wide = n * 99, mixed.more ^= n, mixed.whole = n, mixed.full = n;
        tight.tag = n, tight.span = n * 1000003, tight.cross -= n * 70001L;
        paired.span = n;
        printf("%d %d %d %ld %d\n", mixed.small, mixed.wide, mixed.more, (long)mixed.whole, mixed.full > 0);
        printf("%d %d %d %d\n", tight.tag, tight.span, (int)tight.cross, paired.span);
        dump(&flags, sizeof flags), dump(&mixed, sizeof mixed), dump(&tight, sizeof tight), dump(&paired, sizeof paired);
    }
    struct flags local = {.delta = {-16}, 1};
    printf("%d %d %d %d\n", local.mode, local.delta, local.on, local.level);
    dump(&defaults, sizeof defaults), dump(table, sizeof table);
    printf("%zu %zu %zu\n", offsetof(struct spaced, count), offsetof(struct spaced, loose), sizeof(struct spaced));
    printf("%zu %zu %zu\n", sizeof(struct line), sizeof(struct padded), _Alignof(struct paired));
}
