// <stdio.h> and <unistd.h>. Time is not observed, and no signal ends a sleep early.
unsigned sleep(unsigned seconds) { return 0; }
int usleep(unsigned microseconds) { return 0; }

size_t __fwrite_stdout(const void *items, size_t size, size_t count) {
  const char *bytes = items;
  for (size_t i = 0; i < size * count; i++) putchar(bytes[i]);
  return size ? count : 0;
}

size_t __fwrite_stderr(const void *items, size_t size, size_t count) {
  const char *bytes = items;
  for (size_t i = 0; i < size * count; i++) fputc(bytes[i], stderr);
  return size ? count : 0;
}

// Faults if `sprintf` would write into the string that it is about to print.
void __check_printed_string(const char *to, size_t size, const char *from) {
  if (!size) return;
  for (size_t i = 0;; i++) {
    __check_disjoint(to, 1, from + i, 1);
    if (!from[i]) return;
  }
}
