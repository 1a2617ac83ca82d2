#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define AT(type, base, offset) (*(type *)((char *)(base) + (offset)))

/* An array's `part` is its element's type, a pointer's its target's, and a struct's its first field. */
enum kind { OPAQUE, SIGNED, UNSIGNED, FLOATING, POINTER, ARRAY, STRUCT, FUNCTION };
struct type { enum kind kind; long size; int part; };
struct field { const char *name; long offset; int type; };
extern const struct type types[];
extern const struct field fields[];
/* The functions that a pointer may point at, and then null. */
struct function { void *address; const char *name; };
extern const struct function functions[];
/* How many elements are inspected where no length is known. */
extern const long inspected_count;

enum { MAX_DEPTH = 12, MAX_OBJECT_COUNT = 1 << 16, MAX_TEXT_SIZE = 1 << 22 };
/* What is known of the memory around a pointer, if not its number of elements. */
enum { ONE_VALUE = -1, NO_END = -2, NO_START_OR_END = -3 };

static struct object {
    const char *name;
    char *start;
    int type, is_compared;
    long extent, size;
    /* Whether it is from `create_object`, and whether it has been freed since. */
    int is_mapped, is_freed;
} objects[MAX_OBJECT_COUNT];
static int object_count;

/* The text that the functions below append to. */
static char formatted[MAX_TEXT_SIZE];
static size_t formatted_length;

static void append(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    formatted_length += vsnprintf(formatted + formatted_length, sizeof formatted - formatted_length, format, arguments);
    if (formatted_length >= sizeof formatted) formatted_length = sizeof formatted - 1;
    va_end(arguments);
}

/* Gives memory a name for pointers into it. If `is_compared`, it is printed when the entry returns. */
static char *register_object(const char *name, const volatile void *start, int type, long extent, long size, int is_compared) {
    struct object object = { name, (char *)start, type, is_compared, extent, size, 0, 0 };
    if (object_count < MAX_OBJECT_COUNT) objects[object_count++] = object;
    return object.start;
}

#ifdef __SANITIZE_ADDRESS__
void __asan_poison_memory_region(const volatile void *start, size_t size);
int __asan_address_is_poisoned(const volatile void *address);
#else
#define __asan_address_is_poisoned(address) 0
#endif

static char *register_mapping(const char *name, const void *start, int type, long extent, long size) {
    char *result = register_object(name, start, type, extent, size, 1);
    objects[object_count - 1].is_mapped = 1;
    return result;
}

/* Zeros for a pointer to point at. If their number is known, an access past them faults. A page can
   guard only one end, so the address sanitizer, if it is on, guards the end and the page the start. */
char *create_object(const char *name, int type, long extent) {
    long page = sysconf(_SC_PAGESIZE), size = extent * types[type].size;
    for (long half = extent < 0 ? 1L << 34 : (size / page + 2) * page; half >= page; half /= 2) {
        char *start = (char *)mmap(0, 2 * half, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (start == MAP_FAILED) continue;
#ifdef __SANITIZE_ADDRESS__
        if (extent >= 0) {
            mprotect(start, half, PROT_NONE);
            __asan_poison_memory_region(start + half + size, half - size);
            return register_mapping(name, start + half, type, extent, size);
        }
#endif
        if (extent >= 0) mprotect(start + half, half, PROT_NONE);
        if (extent == NO_END) mprotect(start, half, PROT_NONE);
        if (extent >= 0) return register_mapping(name, start + half - size, type, extent, size);
        return register_mapping(name, start + half, type, extent, half);
    }
    abort();
}

/* The object from `create_object` that `pointer` is into, or null. */
static struct object *find_mapping(const void *pointer) {
    for (struct object *object = objects; object < objects + object_count; object++) {
        long offset = (long)pointer - (long)object->start;
        if (object->is_mapped && offset < object->size && offset >= (object->extent == NO_START_OR_END ? -object->size : 0)) return object;
    }
    return 0;
}

/* An object of the input stands for a heap block. Once it is freed, any use of it faults. */
void lockstep_free(void *pointer) {
    struct object *object = find_mapping(pointer);
    long page = sysconf(_SC_PAGESIZE), start = (long)pointer / page * page;
    if (!object) { free(pointer); return; }
    if (object->is_freed) raise(SIGSEGV);
    object->is_freed = 1;
    mprotect((void *)start, (long)object->start + object->size - start, PROT_NONE);
}

void *lockstep_realloc(void *pointer, size_t size) {
    struct object *object = find_mapping(pointer);
    if (!object) return realloc(pointer, size);
    size_t old_size = object->start + object->size - (char *)pointer;
    void *block = memcpy(malloc(size), pointer, size < old_size ? size : old_size);
    lockstep_free(pointer);
    return block;
}

void *lockstep_reallocarray(void *pointer, size_t count, size_t size) {
    if (__builtin_mul_overflow(count, size, &size)) return errno = ENOMEM, (void *)0;
    return lockstep_realloc(pointer, size);
}

static int is_readable(const void *address) {
    static int ends[2];
    int saved_errno = errno;
    char byte;
    int result = (ends[1] || !pipe(ends)) && syscall(SYS_write, ends[1], address, 1L) == 1
        && read(ends[0], &byte, 1) == 1 && !__asan_address_is_poisoned(address);
    errno = saved_errno;
    return result;
}

static void append_value(const void *address, int type, int depth);

/* The elements that are not zero. */
static void append_elements(const char *start, int type, long from, long to, int depth) {
    const char *comma = "";
    append("{");
    for (long index = from, size = types[type].size; index < to && size; index++) {
        const char *address = start + index * size;
        if (__asan_address_is_poisoned(address + size - 1)) break;
        if (!*address && !memcmp(address, address + 1, size - 1)) continue;
        append("%s[%ld] = ", comma, index);
        append_value(address, type, depth);
        comma = ", ";
    }
    append("}");
}

static void append_character(int character) {
    if (character == '\n') append("\\n");
    else if (character == '"' || character == '\\') append("\\%c", character);
    else append(character < ' ' || character > '~' ? "\\%03o" : "%c", character & 255);
}

void append_string(const char *text) {
    if (!is_readable(text)) { append(text ? "a pointer" : "NULL"); return; }
    append("\"");
    for (; !__asan_address_is_poisoned(text) && *text; text++) append_character(*text);
    append("\"");
}

/* What a pointer points at, since its address means nothing in the other version. */
void append_target(const char *pointer, int type, int depth) {
    const struct type *target = &types[type];
    if (!pointer) append("NULL");
    else if (target->kind == OPAQUE || depth > MAX_DEPTH || !is_readable(pointer)
             || !is_readable(pointer + target->size - 1)) append("a pointer");
    else if (target->kind == SIGNED && target->size == 1) append_string(pointer);
    else if (inspected_count == 1 || !is_readable(pointer + inspected_count * target->size - 1)) {
        append("&");
        append_value(pointer, type, depth + 1);
    } else append_elements(pointer, type, 0, inspected_count, depth + 1);
}

/* Appends the name of what a pointer points at, or returns 0 if that has none. */
static int append_name(const char *pointer) {
    for (const struct object *object = objects; object < objects + object_count; object++) {
        long offset = (long)pointer - (long)object->start, size = types[object->type].size;
        int is_at_end = offset == object->size && object->extent != ONE_VALUE;
        if (offset < (object->extent == NO_START_OR_END ? -object->size : 0)) continue;
        if (offset >= object->size && !is_at_end) continue;
        if (object->extent != ONE_VALUE && size && offset % size == 0) append("&%s[%ld]", object->name, offset / size);
        else append(offset ? "%s + %ld bytes" : "&%s", object->name, offset);
        return 1;
    }
    return 0;
}

/* A pointer whose target may be uninitialised. */
void append_address(const char *pointer) {
    if (!append_name(pointer)) append(pointer ? "a pointer" : "NULL");
}

static void append_value(const void *address, int type, int depth) {
    const struct type *own = &types[type];
    unsigned long bits = 0;
    int unused = 64 - 8 * own->size;
    if ((own->kind == SIGNED || own->kind == UNSIGNED) && own->size == 16) {
        append("0x%016lx%016lx", AT(unsigned long, address, 8), AT(unsigned long, address, 0));
        return;
    }
    if (own->kind == SIGNED || own->kind == UNSIGNED) memcpy(&bits, address, own->size);
    if (own->kind == SIGNED) append("%ld", (long)(bits << unused) >> unused);
    if (own->kind == UNSIGNED) append("%lu", bits);
    if (own->kind == FLOATING) {
        double number = own->size == sizeof(float) ? AT(float, address, 0) : AT(double, address, 0);
        append(number != number ? "nan" : own->size == sizeof(float) ? "%.9g" : "%.17g", number);
    }
    if (own->kind == POINTER && !append_name(AT(char *, address, 0)))
        append_target(AT(char *, address, 0), own->part, depth);
    if (own->kind == FUNCTION) {
        const struct function *function = functions;
        while (function->address && function->address != AT(void *, address, 0)) function++;
        append("%s", function->address == AT(void *, address, 0) ? function->name : "a function");
    }
    if (own->kind == ARRAY) {
        long size = types[own->part].size;
        append_elements((const char *)address, own->part, 0, size ? own->size / size : 0, depth);
    }
    if (own->kind == STRUCT) {
        append("{");
        for (const struct field *field = &fields[own->part]; field->name; field++) {
            append(field == &fields[own->part] ? ".%s = " : ", .%s = ", field->name);
            append_value((const char *)address + field->offset, field->type, depth);
        }
        append("}");
    }
}

/* Arguments that no prototype declares: `i`nt, `u`nsigned, `l`ong, `d`ouble, `s`tring or `p`ointer. */
void append_arguments(va_list arguments, const char *kinds, char **pointers) {
    for (; *kinds; kinds++, pointers++) {
        append(", ");
        if (*kinds == 'i') append("%d", va_arg(arguments, int));
        if (*kinds == 'u') append("%u", va_arg(arguments, unsigned));
        if (*kinds == 'l') append("%ldL", va_arg(arguments, long));
        if (*kinds == 'd') append("%.17g", va_arg(arguments, double));
        if (*kinds == 's') append_string(*pointers = va_arg(arguments, char *));
        if (*kinds == 'p') append_address(*pointers = va_arg(arguments, char *));
    }
}

/* The rest of standard input, which is left to be read. */
void append_unread_input(void) {
    int is_at_end = feof(stdin);
    long offset = ftell(stdin);
    append("\"");
    for (int character; (character = getc(stdin)) != EOF;) append_character(character);
    append(is_at_end ? "\" with its end-of-file flag set" : "\"");
    if (!is_at_end) fseek(stdin, offset, SEEK_SET);
}
