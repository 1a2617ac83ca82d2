/* The rest of the program: the external functions, and the caller of the entry.

   It reads the scenarios that scenario.rs formats from the file argv[1], and runs each on both
   versions of its pair, in a child process for each. For each run it writes a line
   `STDOUT_LENGTH TRACE_LENGTH ENDING`, and then those two texts. The trace holds all that other
   code can observe, and no address. */
#define _GNU_SOURCE
#include "runtime.h"
#include <signal.h>
#include <stdarg.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
enum { MAX_TEXT_BYTES = 1 << 20, MAX_INPUT_BYTES = 1 << 14, EVERY_CALL = -1, TIMEOUT_SECONDS = 2 };

static struct { int pair, is_program, is_buffered, observes_errno, call_count, action_count; } scenario;
static struct action { char function[16], verb[16], region[16]; int ordinal, index, value; } actions[1024];

/* What a child leaves for the parent. */
struct text { size_t length; char bytes[MAX_TEXT_BYTES]; };
static struct { int has_returned, result, has_failed; struct text output, trace; } *shared;

int mode;
static const struct version *version;
static int arguments[2], p_cells[8], q_cells[8], pool[8], *p = p_cells, *q = q_cells;
static char text[64];
/* The function pointer that the entry gets: null, or `call_hook`. */
static int (*hook)(int), call_hook(int);
static int pure_factor, allocation_fails, is_reentered;
/* The pointers that external functions were given, other than those into a visible region. */
static int *retained[256], retained_count;
/* The first VISIBLE_REGION_COUNT are those that other code can access without being given them. */
enum { VISIBLE_REGION_COUNT = 7 };
static struct region { const char *name; int *cells, count; } regions[10];

static _Noreturn void fail(const char *message) {
    dprintf(2, "runtime.c: %s\n", message);
    if (shared) shared->has_failed = 1;
    _exit(2);
}

static void append(struct text *target, const char *bytes, size_t length) {
    if (target->length + length > MAX_TEXT_BYTES) fail("a run's text exceeds MAX_TEXT_BYTES");
    memcpy(target->bytes + target->length, bytes, length);
    target->length += length;
}

/* The stream of the last bytes of the trace, so that the division into writes is not observed. */
static const char *current_stream;

static void record(const char *format, ...) {
    char line[256];
    va_list list;
    va_start(list, format);
    vsnprintf(line, sizeof line, format, list);
    va_end(list);
    append(&shared->trace, line, strlen(line));
    current_stream = NULL;
}

static ssize_t write_stream(void *name, const char *bytes, size_t length) {
    int is_output = !strcmp(name, "stdout");
    if (is_output) append(&shared->output, bytes, length);
    if (is_output && scenario.is_buffered) return length;
    if (current_stream != name) record("\n%s: ", (char *)name);
    current_stream = name;
    append(&shared->trace, bytes, length);
    return length;
}

/* Records the input that is not yet read, and leaves the stream as it was. */
static void record_unread_input(void) {
    static unsigned char unread[MAX_INPUT_BYTES + 1024];
    if (feof(stdin)) return record(" eof");
    size_t length = fread(unread, 1, sizeof unread, stdin);
    record(" unread=");
    append(&shared->trace, (char *)unread, length);
    clearerr(stdin);
    while (length) ungetc(unread[--length], stdin);
}

static void record_visible_state(int error_number) {
    for (struct region *region = regions; region < regions + VISIBLE_REGION_COUNT; region++)
        for (int index = 0; region->cells && index < region->count; index++)
            if (region->cells[index]) record(" %s[%d]=%d", region->name, index, region->cells[index]);
    for (int index = 0; index < retained_count; index++) record(" retained[%d]=%d", index, *retained[index]);
    if (scenario.observes_errno) record(" errno=%d", error_number);
    if (scenario.is_buffered) {
        record(" printed=");
        append(&shared->trace, shared->output.bytes, shared->output.length);
        append(&shared->trace, stdout->_IO_write_base, __fpending(stdout));
    }
    record_unread_input();
}

/* Records which object `pointer` points to, and retains it. */
static void record_pointer(int *pointer) {
    for (struct region *region = regions; region < regions + VISIBLE_REGION_COUNT; region++)
        for (int index = 0; region->cells && index < region->count; index++)
            if (pointer == region->cells + index) return record("&%s[%d]", region->name, index);
    int index = 0;
    while (index < retained_count && retained[index] != pointer) index++;
    if (index == COUNT(retained)) fail("too many pointers are retained");
    if (index == retained_count) retained[retained_count++] = pointer;
    record("&retained[%d]", index);
}

/* Calls the entry, and then forgets the pointers to its locals. */
static int call_entry(void) {
    int result = version->call_entry(arguments[0], arguments[1], p, q, text, hook), count = 0;
    unsigned long frame = (unsigned long)__builtin_frame_address(0);
    for (int index = 0; index < retained_count; index++)
        if (frame - (unsigned long)retained[index] > 1 << 20) retained[count++] = retained[index];
    retained_count = count;
    return result;
}

/* The cell that `action` names, or null if this version has none. */
static int *find_cell(const struct action *action, int *argument) {
    if (!strcmp(action->region, "null")) return NULL;
    if (!strcmp(action->region, "argument")) return argument;
    if (!strcmp(action->region, "retained")) return retained_count ? retained[action->index % retained_count] : NULL;
    for (struct region *region = regions; region < regions + COUNT(regions); region++)
        if (!strcmp(action->region, region->name) && action->index < region->count)
            return region->cells ? region->cells + action->index : NULL;
    fail("an action names no cell");
}

struct result { int value, *pointer; };

/* Performs the actions for the call of `function` that follows `ordinal` others. */
static struct result perform_actions(const char *function, int ordinal, int *argument) {
    struct result result = { 0, NULL };
    for (struct action *action = actions; action < actions + scenario.action_count; action++) {
        if (strcmp(action->function, function) || (action->ordinal != ordinal && action->ordinal != EVERY_CALL)) continue;
        int *cell = find_cell(action, argument), value = action->value;
#define IS(name) !strcmp(action->verb, name)
        if (IS("write")) { if (cell) *cell = value; }
        else if (IS("write_text")) text[action->index] = value;
        else if (IS("return")) result = (struct result){ value, cell };
        else if (IS("set_p")) p = cell;
        else if (IS("set_q")) q = cell;
        else if (IS("set_hook")) hook = call_hook;
        else if (IS("set_pure")) pure_factor = value;
        else if (IS("fail_allocation")) allocation_fails = value;
        else if (IS("print")) printf("[%d]", value);
        else if (IS("flush")) fflush(stdout);
        else if (IS("read")) record(" read=%d", getchar());
        else if (IS("exit")) exit(value);
        else if (IS("peek")) { if (version->peek) record(" peek=%d", version->peek()); }
        else if (IS("poke")) { if (version->poke) version->poke(value); }
        else if (!IS("reenter")) fail("an action has an unknown verb");
        else if (!is_reentered) {
            is_reentered = 1;
            record(" reentry=%d", call_entry());
            is_reentered = 0;
        }
    }
    return result;
}

static struct result call_external(const char *function, int ordinal, int value, int *pointer) {
    int error_number = errno;
    record("\n%s(", function);
    if (pointer) record_pointer(pointer); else record("%d", value);
    record(")");
    record_visible_state(error_number);
    errno = error_number;
    return perform_actions(function, ordinal, pointer);
}

int sense(int value) { static int count; return call_external("sense", count++, value, NULL).value; }
void notify(int value) { static int count; call_external("notify", count++, value, NULL); }
void fill(int *cell) { static int count; call_external("fill", count++, 0, cell); }
void inspect(const int *cell) { static int count; call_external("inspect", count++, 0, (int *)cell); }
int *locate(void) { static int count; return call_external("locate", count++, 0, NULL).pointer; }
static int call_hook(int value) { static int count; return call_external("__indirect_call", count++, value, NULL).value; }

int gauge(int value) { return pure_factor * (value % 100 + 1); }
int probe(void) {
    int hash = mode ^ p_cells[0] ^ (version->counter ? *version->counter : 0);
    for (int index = 0; index < retained_count; index++) hash ^= *retained[index];
    return gauge(hash);
}

/* The linker sends the versions' allocations here. */
void *__real_malloc(size_t), *__real_calloc(size_t, size_t);
void *__wrap_malloc(size_t size) { return __real_malloc(allocation_fails ? -1 : size); }
void *__wrap_calloc(size_t count, size_t size) { return __real_calloc(count, allocation_fails ? -1 : size); }

/* The message of a failed `assert` is not compared. */
void __assert_fail(const char *condition, const char *file, unsigned line, const char *function) { abort(); }

/* Text that was printed before `abort` is part of the trace. The signal is raised again on return. */
static void flush_on_abort(int signal_number) { fflush(stdout); }

static _Noreturn void run_version(void) {
    const struct region layout[COUNT(regions)] = {
        { "counter", version->counter, 1 }, { "table", version->table, 3 }, { "limit", version->limit, 1 },
        { "mode", &mode, 1 }, { "p", p_cells, 8 }, { "q", q_cells, 8 }, { "pool", pool, 8 },
        { "hidden", version->hidden, 1 }, { "errno", &errno, 1 }, { "arguments", arguments, 2 },
    };
    memcpy(regions, layout, sizeof regions);
    setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = TIMEOUT_SECONDS }, NULL);
    if (!scenario.is_buffered) setvbuf(stdout, NULL, _IONBF, 0);
    for (int ordinal = 0; ordinal < scenario.call_count; ordinal++) {
        errno = 0;
        perform_actions("caller", ordinal, NULL);
        shared->result = call_entry();
        if (scenario.is_program) exit(shared->result);
        int error_number = errno;
        record("\nreturn %d", shared->result);
        record_visible_state(error_number);
        if (version->peek) record(" peek=%d", version->peek());
    }
    shared->has_returned = 1;
    exit(0);
}

static void run_child(int version_index) {
    int status;
    shared->has_returned = shared->output.length = shared->trace.length = 0;
    version = &versions[version_index];
    if (lseek(0, 0, SEEK_SET)) fail("cannot rewind standard input");
    pid_t child = fork();
    if (child == 0) run_version();
    if (child < 0 || waitpid(child, &status, 0) < 0 || shared->has_failed) fail("a child process failed");
    const char *ending = shared->has_returned ? "returns" : WIFEXITED(status) ? "exits" : "signal";
    int value = shared->has_returned ? shared->result : WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
    dprintf(1, "%zu %zu %s %d\n", shared->output.length, shared->trace.length, ending, value);
    if (write(1, shared->output.bytes, shared->output.length) < 0 || write(1, shared->trace.bytes, shared->trace.length) < 0)
        fail("cannot write a run's result");
}

/* Reads the next scenario, and puts its bytes into the file that is standard input. */
static int read_scenario(FILE *file) {
    static unsigned char input[MAX_INPUT_BYTES];
    int length;
    if (fscanf(file, "%d program=%d buffered=%d errno=%d calls=%d actions=%d stdin=%d", &scenario.pair, &scenario.is_program,
               &scenario.is_buffered, &scenario.observes_errno, &scenario.call_count, &scenario.action_count, &length) != 7)
        return 0;
    if (length > MAX_INPUT_BYTES || scenario.action_count > COUNT(actions)) fail("a scenario is too large");
    for (int index = 0; index < length; index++)
        if (fscanf(file, "%hhu", &input[index]) != 1) fail("a scenario's input is malformed");
    for (struct action *action = actions; action < actions + scenario.action_count; action++)
        if (fscanf(file, "%15s %d: %15s %15s %d %d", action->function, &action->ordinal, action->verb, action->region,
                   &action->index, &action->value) != 6)
            fail("an action is malformed");
    if (ftruncate(0, 0) || pwrite(0, input, length, 0) != length) fail("cannot write standard input");
    return 1;
}

int main(int argc, char **argv) {
    /* A child's `exit` would move the file offset of a stream that it shares with the parent. */
    FILE *source = fopen(argv[1], "r");
    char *contents = NULL;
    size_t capacity = 0;
    ssize_t length = source ? getdelim(&contents, &capacity, 0, source) : -1;
    if (length < 0 || fclose(source)) fail("cannot read the scenarios");
    FILE *file = fmemopen(contents, length, "r");

    void *mapping = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED || dup2(memfd_create("stdin", 0), 0)) fail("cannot create the shared memory");
    shared = mapping;
    stdout = fopencookie("stdout", "w", (cookie_io_functions_t){ .write = write_stream });
    stderr = fopencookie("stderr", "w", (cookie_io_functions_t){ .write = write_stream });
    setvbuf(stderr, NULL, _IONBF, 0);
    signal(SIGABRT, flush_on_abort);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
    while (read_scenario(file))
        for (int side = 0; side < 2; side++) run_child(2 * scenario.pair + side);
    return 0;
}
