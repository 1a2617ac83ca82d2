/* Records the accesses to some cells. Their pages are protected, so an access raises SIGSEGV. The
   handler lets that one instruction run, with the trap flag set, and then protects the pages again.
   The state is thread-local, since a global may share a page with a cell. */
enum { MAX_WATCHED_COUNT = 64, PAGE_BYTES = 4096, FLAGS_REGISTER = 17, ERROR_REGISTER = 19, TRAP_FLAG = 0x100, WRITE_ERROR = 2 };
static __thread struct watched_cell { const char *name; char *start; long size; } watched_cells[MAX_WATCHED_COUNT], *accessed_cell;
static __thread int watched_count, is_stepping, is_write;

void watch_cell(const char *name, const char *object_name, int is_mapped, long offset, long size) {
    for (const struct object *object = objects; object < objects + object_count; object++) {
        if (object->is_mapped != is_mapped || strcmp(object->name, object_name) || watched_count == MAX_WATCHED_COUNT) continue;
        struct watched_cell cell = { name, object->start + offset, size };
        watched_cells[watched_count++] = cell;
        return;
    }
}

/* It calls no function of libc, whose table of addresses may be on a protected page. */
static void protect_cells(long protection) {
    for (int index = 0; index < watched_count; index++) {
        long result = SYS_mprotect, page = (long)watched_cells[index].start & -PAGE_BYTES;
        __asm__ volatile("syscall" : "+a"(result) : "D"(page), "S"((long)PAGE_BYTES), "d"(protection) : "rcx", "r11", "memory");
    }
}

static void handle_access(int signal_number, siginfo_t *information, void *context) {
    long long *registers = (long long *)&((ucontext_t *)context)->uc_mcontext;
    char *address = (char *)information->si_addr;
    protect_cells(PROT_READ | PROT_WRITE);
    if (signal_number == SIGSEGV) {
        /* It faults on unprotected pages too. */
        if (is_stepping) signal(SIGSEGV, SIG_DFL);
        accessed_cell = 0;
        for (struct watched_cell *cell = watched_cells; cell < watched_cells + watched_count; cell++)
            if (address >= cell->start && address < cell->start + cell->size) accessed_cell = cell;
        is_stepping = 1, is_write = registers[ERROR_REGISTER] & WRITE_ERROR;
        registers[FLAGS_REGISTER] |= TRAP_FLAG;
        return;
    }
    if (accessed_cell) {
        char line[256];
        unsigned long bits = 0;
        memcpy(&bits, accessed_cell->start, accessed_cell->size);
        extend_trace((void *)CALL, line, snprintf(line, sizeof line, "volatile_%s(&%.200s, %lu)\n", is_write ? "write" : "read", accessed_cell->name, bits));
    }
    is_stepping = 0;
    registers[FLAGS_REGISTER] &= ~TRAP_FLAG;
    protect_cells(PROT_NONE);
}

static void unwatch_cells(void) {
    protect_cells(PROT_READ | PROT_WRITE);
    watched_count = 0;
}

void start_watching(void) {
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_sigaction = handle_access;
    action.sa_flags = SA_SIGINFO;
    sigaddset(&action.sa_mask, SIGPROF);
    sigaction(SIGSEGV, &action, 0);
    sigaction(SIGTRAP, &action, 0);
    stop_watching = unwatch_cells;
    protect_cells(PROT_NONE);
}
