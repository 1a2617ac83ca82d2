
/* The bytes of standard input, and whether the part that the entry leaves unread is compared. */
extern const char standard_input[];
extern const long standard_input_size;
extern const int compares_unread_input;
/* Whether `stdout` has a buffer, as it has in a pipe. Without one, its order with `stderr` shows. */
extern const int buffers_output;
/* When a run is stopped: at this length of its trace, or after twice this much processor time. */
struct limits { long trace_length, microseconds; };
extern const struct limits old_limits, new_limits;

enum { MAX_TRACE_LENGTH = 1 << 24, MAX_PURE_CALL_COUNT = 4096 };
/* What is printed of a trace: events before the first difference, events in all, and characters. */
enum { CONTEXT_EVENT_COUNT = 4, MAX_EVENT_COUNT = 10, MAX_LINE_LENGTH = 2000 };
enum channel { STANDARD_OUTPUT, STANDARD_ERROR, CALL };

/* What one version does, in memory that its process shares with `main`. */
static struct run {
    /* How it ends, and then a line for each object. Empty if it crashes. */
    char outcome[MAX_TEXT_SIZE];
    /* Each entry is a byte, with its channel above it. A call ends with a newline. */
    unsigned short trace[MAX_TRACE_LENGTH];
    volatile long length;
    long max_length;
    /* Whether it was stopped while its trace was still growing. */
    int is_truncated;
} *current_run;

__attribute__((noreturn)) static void stop_run(int is_truncated) {
    strcpy(current_run->outcome, "does not finish\n");
    current_run->is_truncated = is_truncated;
    _exit(0);
}

static void handle_timer(int signal_number) {
    static long earlier_length = -1;
    (void)signal_number;
    if (earlier_length >= 0) stop_run(current_run->length > earlier_length);
    earlier_length = current_run->length;
}

static ssize_t extend_trace(void *channel, const char *bytes, size_t count) {
    for (size_t index = 0; index < count; index++) {
        if (current_run->length == current_run->max_length) stop_run(1);
        current_run->trace[current_run->length] = (long)channel << 8 | (bytes[index] & 255);
        current_run->length = current_run->length + 1;
    }
    return count;
}

/* glibc's `fopencookie`, whose own declaration would need `_GNU_SOURCE` in both versions. */
struct stream_functions { void *read; ssize_t (*write)(void *, const char *, size_t); void *seek, *close; };
FILE *open_stream(void *, const char *, struct stream_functions) LOCKSTEP_SYMBOL("fopencookie");

static FILE *open_channel(long channel, int is_buffered) {
    static char buffer[4096];
    struct stream_functions functions = { 0, extend_trace, 0, 0 };
    FILE *stream = open_stream((void *)channel, "w", functions);
    setvbuf(stream, is_buffered ? buffer : 0, is_buffered ? _IOFBF : _IONBF, sizeof buffer);
    return stream;
}

/* How many calls have run code that can change what a `pure` function reads. */
long other_code_count;

/* Adds the call that has been formatted to the trace. */
void record_call(void) {
    append("\n");
    extend_trace((void *)CALL, formatted, formatted_length);
    formatted_length = 0;
}

/* The index of the call that has been formatted, among the unlike calls of a pure function in both versions. */
static struct pure_call { int function; unsigned long hash; } *pure_calls;
int identify_pure_call(int function) {
    unsigned long hash = 14695981039346656037UL;
    int index = 0;
    for (size_t offset = 0; offset < formatted_length; offset++) hash = (hash ^ (formatted[offset] & 255)) * 1099511628211UL;
    formatted_length = 0;
    for (struct pure_call *call = pure_calls; call < pure_calls + MAX_PURE_CALL_COUNT; call++) {
        if (!call->hash) call->function = function, call->hash = hash;
        if (call->function == function && call->hash == hash) return index;
        index += call->function == function;
    }
    return -1;
}

/* Discards the trace of an earlier call of the entry, of which only the effects count. */
void discard_call(void) {
    fflush(stdout);
    object_count = 0;
    current_run->length = 0;
}

/* Ends the process, with what has been formatted as its outcome. */
__attribute__((noreturn)) static void end_run(void) {
    append("\n");
    memcpy(current_run->outcome, formatted, formatted_length);
    _exit(0);
}

/* Ends the record of accesses to `volatile` cells, if there is one. */
static void (*stop_watching)(void);

void finish_call(const void *result, int type) {
    if (stop_watching) stop_watching();
    append(result ? "returns " : "returns");
    if (result) append_value(result, type, 0);
    for (const struct object *object = objects; object < objects + object_count; object++) {
        long capacity = object->size / (types[object->type].size ? types[object->type].size : 1);
        long count = object->extent >= 0 ? object->extent : inspected_count + 256 < capacity ? inspected_count + 256 : capacity;
        if (!object->is_compared) continue;
        append("\n%s = ", object->name);
        if (object->is_freed) append("(freed)");
        else if (object->extent == ONE_VALUE) append_value(object->start, object->type, 0);
        else append_elements(object->start, object->type, object->extent == NO_START_OR_END ? -count : 0, count, 0);
    }
    if (compares_unread_input) append("\nstdin = "), append_unread_input();
    fflush(stdout);
    end_run();
}

void lockstep_exit_immediately(int status) {
    append("exits with %d", status & 255);
    end_run();
}

void lockstep_exit(int status) {
    fflush(stdout);
    lockstep_exit_immediately(status);
}

void lockstep_abort(void) {
    fflush(stdout);
    append("aborts");
    end_run();
}

int lockstep_set_errno(int result, int code) {
    if (result) errno = code;
    return result;
}

const char *__asan_default_options(void) { return "detect_leaks=0"; }

static void *map_shared(size_t size) {
    void *memory = mmap(0, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) perror("mmap"), exit(2);
    return memory;
}

/* Runs one version in a process of its own, so that it can fault or hang. */
static struct run *run_version(void (*version)(void), struct limits limits) {
    FILE *input = tmpfile(), *reports = tmpfile();
    if (!input || !reports || pwrite(fileno(input), standard_input, standard_input_size, 0) < 0) perror("tmpfile"), exit(2);
    current_run = (struct run *)map_shared(sizeof *current_run);
    current_run->max_length = limits.trace_length < MAX_TRACE_LENGTH ? limits.trace_length : MAX_TRACE_LENGTH;
    pid_t child = fork();
    if (child == 0) {
        struct itimerval ticks = { { 0, limits.microseconds }, { 0, limits.microseconds } };
        struct rlimit no_core = { 0, 0 };
        struct sigaction action;
        setrlimit(RLIMIT_CORE, &no_core);
        dup2(fileno(input), 0);
        /* The report of a sanitizer is no part of the trace. */
        dup2(fileno(reports), 2);
        stdout = open_channel(STANDARD_OUTPUT, buffers_output);
        stderr = open_channel(STANDARD_ERROR, 0);
        memset(&action, 0, sizeof action);
        action.sa_handler = handle_timer;
        action.sa_flags = SA_RESTART;
        sigaction(SIGPROF, &action, 0);
        setitimer(ITIMER_PROF, &ticks, 0);
        errno = 0;
        version();
    }
    if (child < 0 || waitpid(child, 0, 0) < 0) perror("fork"), exit(2);
    if (!current_run->outcome[0]) strcpy(current_run->outcome, "faults\n");
    return current_run;
}

/* Whether another outcome has this line's name, but not its value. A global pointer and its target share a name. */
static int has_other_value(const char *line, const char *other) {
    size_t name_length = strcspn(line, "=") + 1, length = strcspn(line, "\n") + 1;
    int has_name = 0;
    for (other = strchr(other, '\n') + 1; *other; other = strchr(other, '\n') + 1) {
        if (!strncmp(line, other, length)) return 0;
        has_name |= !strncmp(line, other, name_length);
    }
    return has_name;
}

static void print_line(const char *label, const char *line) {
    size_t length = strcspn(line, "\n");
    int is_long = length > MAX_LINE_LENGTH;
    printf("%s%.*s%s\n", label, is_long ? (int)MAX_LINE_LENGTH : (int)length, line, is_long ? "..." : "");
}

static int starts_event(const struct run *run, long index) {
    return index == 0 || run->trace[index] >> 8 != run->trace[index - 1] >> 8 || run->trace[index - 1] == (CALL << 8 | '\n');
}

/* Prints the events around the entry at `position`. */
static void print_trace(const struct run *run, long position) {
    static const char *const labels[] = { "     prints ", "     prints to stderr ", "     calls " };
    long index = position;
    for (int count = 0; index > 0 && position - index < MAX_LINE_LENGTH / 2 && count < CONTEXT_EVENT_COUNT;)
        count += starts_event(run, --index);
    if (index > 0) puts("     ...");
    for (int count = 0; index < run->length && count < MAX_EVENT_COUNT; count++) {
        int channel = run->trace[index] >> 8;
        formatted_length = 0;
        append(channel == CALL ? "" : "\"");
        do {
            if (formatted_length > MAX_LINE_LENGTH) continue;
            if (channel == CALL) append("%c", run->trace[index] & 255);
            else append_character(run->trace[index] & 255);
        } while (++index < run->length && !starts_event(run, index));
        append(channel == CALL ? "" : "\"");
        print_line(labels[channel], formatted);
    }
    if (index < run->length) puts("     ...");
}

/* Prints a run, and says whether it differs from the other. */
static int print_run(const char *label, const struct run *run, const struct run *other) {
    long common = 0;
    int differs = strncmp(run->outcome, other->outcome, strcspn(run->outcome, "\n") + 1) != 0;
    print_line(label, run->outcome);
    for (const char *line = strchr(run->outcome, '\n') + 1; *line; line = strchr(line, '\n') + 1)
        if (has_other_value(line, other->outcome)) print_line("     leaves ", line), differs = 1;
    while (common < run->length && common < other->length && run->trace[common] == other->trace[common]) common++;
    int goes_further = common < run->length && (common < other->length || !other->is_truncated);
    int stops_earlier = common < other->length && !run->is_truncated;
    print_trace(run, goes_further || stops_earlier ? common : 0);
    return differs || goes_further;
}

static int compare_versions(void (*old_version)(void), void (*new_version)(void), const char *if_same) {
    pure_calls = (struct pure_call *)map_shared(MAX_PURE_CALL_COUNT * sizeof *pure_calls);
    struct run *old_run = run_version(old_version, old_limits), *new_run = run_version(new_version, new_limits);
    int differs = print_run("old: ", old_run, new_run);
    differs |= print_run("new: ", new_run, old_run);
    puts(differs ? "The versions differ." : if_same);
    return differs;
}
