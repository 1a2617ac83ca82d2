// The loops of the functions that read standard input. The sources and offsets are those of `InputQuery`.
void __copy_source_bytes(char *to, long source, long offset, size_t count) {
  for (size_t i = 0; i < count; i++) to[i] = __get_source_byte(source, offset, i);
}

long __append_source_string(long source, const char *s) {
  for (size_t i = 0; s[i]; i++) source = __append_source_byte(source, s[i]);
  return source;
}

char *__fgets_stdin(char *s, int size) {
  if (size <= 0) return NULL;
  long source = __get_input_source(), offset = __get_input_offset();
  size_t count = __consume_line(size - 1, '\n');
  if (!count && size > 1) return NULL;
  __copy_source_bytes(s, source, offset, count);
  s[count] = 0;
  return s;
}

char *__gets_stdin(char *s) {
  long source = __get_input_source(), offset = __get_input_offset();
  size_t count = __consume_line(LONG_MAX, '\n');
  if (!count) return NULL;
  if (__get_source_byte(source, offset, count - 1) == '\n') count--;
  __copy_source_bytes(s, source, offset, count);
  s[count] = 0;
  return s;
}

size_t __fread_stdin(void *to, size_t size, size_t item_count) {
  size_t limit = size * item_count;
  if (!limit) return 0;
  long source = __get_input_source(), offset = __get_input_offset();
  size_t count = __consume_line(limit, -1);
  __copy_source_bytes(to, source, offset, count);
  return count == limit ? item_count : count / size;
}

long __getdelim_stdin(char **line, size_t *capacity, int delimiter) {
  if (!line || !capacity) return -1;
  if (!*line || !*capacity) {
    *capacity = 120;
    if (!(*line = malloc(120))) return -1;
  }
  long source = __get_input_source(), offset = __get_input_offset();
  size_t count = __consume_line(LONG_MAX, (unsigned char)delimiter);
  if (!count) return -1;
  if (count >= *capacity) {
    size_t size = count + 1 < 2 * *capacity ? 2 * *capacity : count + 1;
    char *larger = realloc(*line, size);
    if (!larger) return -1;
    *line = larger, *capacity = size;
  }
  __copy_source_bytes(*line, source, offset, count);
  (*line)[count] = 0;
  return count;
}
