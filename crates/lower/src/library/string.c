// <string.h>. Like glibc's, a comparison gives the difference of the first bytes that differ.
size_t strlen(const char *s) {
  size_t n = 0;
  while (s[n]) n++;
  return n;
}

size_t strnlen(const char *s, size_t limit) {
  size_t n = 0;
  while (n < limit && s[n]) n++;
  return n;
}

int strcmp(const char *a, const char *b) {
  size_t i = 0;
  while (a[i] && a[i] == b[i]) i++;
  return (unsigned char)a[i] - (unsigned char)b[i];
}

int strncmp(const char *a, const char *b, size_t n) {
  for (size_t i = 0; i < n; i++)
    if (!a[i] || a[i] != b[i]) return (unsigned char)a[i] - (unsigned char)b[i];
  return 0;
}

int strcasecmp(const char *a, const char *b) {
  for (size_t i = 0;; i++) {
    int x = (unsigned char)a[i], y = (unsigned char)b[i];
    if (x >= 'A' && x <= 'Z') x += 32;
    if (y >= 'A' && y <= 'Z') y += 32;
    if (!x || x != y) return x - y;
  }
}

char *strcpy(char *to, const char *from) {
  for (size_t i = 0; __check_disjoint(to, i + 1, from, i + 1), to[i] = from[i]; i++) {}
  return to;
}

char *strncpy(char *to, const char *from, size_t n) {
  size_t i = 0;
  for (; i < n && (__check_disjoint(to, n, from, i + 1), from[i]); i++) to[i] = from[i];
  for (; i < n; i++) to[i] = 0;
  return to;
}

char *strcat(char *to, const char *from) {
  size_t end = 0;
  while (to[end]) end++;
  for (size_t i = 0; __check_disjoint(to, end + i + 1, from, i + 1), to[end + i] = from[i]; i++) {}
  return to;
}

char *strncat(char *to, const char *from, size_t n) {
  size_t end = 0;
  while (to[end]) end++;
  size_t i = 0;
  for (; i < n && (__check_disjoint(to, end + 1, from, i + 1), from[i]); i++) to[end++] = from[i];
  __check_disjoint(to, end + 1, from, i);
  to[end] = 0;
  return to;
}

char *strchr(const char *s, int c) {
  for (size_t i = 0;; i++) {
    if (s[i] == (char)c) return (char *)s + i;
    if (!s[i]) return NULL;
  }
}

char *strrchr(const char *s, int c) {
  char *last = NULL;
  for (size_t i = 0;; i++) {
    if (s[i] == (char)c) last = (char *)s + i;
    if (!s[i]) return last;
  }
}

char *strstr(const char *s, const char *part) {
  for (size_t start = 0;; start++) {
    size_t i = 0;
    while (part[i] && s[start + i] == part[i]) i++;
    if (!part[i]) return (char *)s + start;
    if (!s[start]) return NULL;
  }
}

size_t strspn(const char *s, const char *set) {
  for (size_t n = 0;; n++) {
    size_t i = 0;
    while (set[i] && set[i] != s[n]) i++;
    if (!set[i]) return n;
  }
}

// Like glibc's, this and the next read the whole set first, even for an empty string.
size_t strcspn(const char *s, const char *set) {
  size_t n = 0;
  for (size_t i = 0; set[i]; i++) {}
  for (; s[n]; n++)
    for (size_t i = 0; set[i]; i++)
      if (set[i] == s[n]) return n;
  return n;
}

char *strpbrk(const char *s, const char *set) {
  for (size_t i = 0; set[i]; i++) {}
  for (size_t n = 0; s[n]; n++)
    for (size_t i = 0; set[i]; i++)
      if (set[i] == s[n]) return (char *)s + n;
  return NULL;
}

char *strdup(const char *s) {
  size_t n = 0;
  while (s[n]) n++;
  char *copy = malloc(n + 1);
  return copy ? memcpy(copy, s, n + 1) : NULL;
}

char *strndup(const char *s, size_t limit) {
  size_t n = 0;
  while (n < limit && s[n]) n++;
  char *copy = malloc(n + 1);
  if (!copy) return NULL;
  memcpy(copy, s, n);
  copy[n] = 0;
  return copy;
}

int memcmp(const void *left, const void *right, size_t n) {
  const unsigned char *a = left, *b = right;
  for (size_t i = 0; i < n; i++)
    if (a[i] != b[i]) return a[i] - b[i];
  return 0;
}

void *memchr(const void *bytes, int c, size_t n) {
  const unsigned char *s = bytes;
  for (size_t i = 0; i < n; i++)
    if (s[i] == (unsigned char)c) return (void *)(s + i);
  return NULL;
}

// POSIX, BSD and GNU.
int strncasecmp(const char *a, const char *b, size_t n) {
  for (size_t i = 0; i < n; i++) {
    int x = (unsigned char)a[i], y = (unsigned char)b[i];
    if (x >= 'A' && x <= 'Z') x += 32;
    if (y >= 'A' && y <= 'Z') y += 32;
    if (!x || x != y) return x - y;
  }
  return 0;
}

char *stpcpy(char *to, const char *from) {
  size_t i = 0;
  while (__check_disjoint(to, i + 1, from, i + 1), to[i] = from[i]) i++;
  return to + i;
}

char *stpncpy(char *to, const char *from, size_t n) {
  return strncpy(to, from, n) + strnlen(from, n);
}

void *memccpy(void *to, const void *from, int c, size_t n) {
  const char *last = memchr(from, c, n);
  if (last) return mempcpy(to, from, last - (const char *)from + 1);
  memcpy(to, from, n);
  return NULL;
}

void *memmem(const void *bytes, size_t size, const void *part, size_t part_size) {
  for (size_t start = 0; start <= size && part_size <= size - start; start++)
    if (!memcmp((const char *)bytes + start, part, part_size)) return (char *)bytes + start;
  return NULL;
}

char *strcasestr(const char *s, const char *part) {
  size_t length = strlen(part);
  for (size_t start = 0;; start++) {
    if (!strncasecmp(s + start, part, length)) return (char *)s + start;
    if (!s[start]) return NULL;
  }
}

size_t strlcpy(char *to, const char *from, size_t room) {
  size_t n = 0;
  for (; from[n]; n++)
    if (n + 1 < room) to[n] = from[n];
  if (room) to[n < room ? n : room - 1] = 0;
  return n;
}

size_t strlcat(char *to, const char *from, size_t room) {
  size_t end = 0, n = 0;
  while (end < room && to[end]) end++;
  for (; from[n]; n++)
    if (end + n + 1 < room) to[end + n] = from[n];
  if (end < room) to[end + n < room ? end + n : room - 1] = 0;
  return end + n;
}

char *strchrnul(const char *s, int c) {
  size_t i = 0;
  while (s[i] && s[i] != (char)c) i++;
  return (char *)s + i;
}

char *strsep(char **rest, const char *set) {
  char *token = *rest;
  if (!token) return NULL;
  for (size_t i = 0; set[i]; i++) {}
  for (size_t n = 0; token[n]; n++)
    for (size_t i = 0; set[i]; i++)
      if (set[i] == token[n]) {
        token[n] = 0;
        *rest = token + n + 1;
        return token;
      }
  *rest = NULL;
  return token;
}

char *strtok_r(char *s, const char *set, char **rest) {
  char *token = NULL;
  for (s = s ? s : *rest; *s; s++) {
    size_t i = 0;
    while (set[i] && set[i] != *s) i++;
    if (!set[i] && !token) token = s;
    if (set[i] && token) {
      *s++ = 0;
      break;
    }
  }
  *rest = s;
  return token;
}

void *memrchr(const void *bytes, int c, size_t n) {
  const unsigned char *s = bytes;
  for (; n > 0; n--)
    if (s[n - 1] == (unsigned char)c) return (void *)(s + (n - 1));
  return NULL;
}

void *mempcpy(void *to, const void *from, size_t n) { return (char *)memcpy(to, from, n) + n; }
void bcopy(const void *from, void *to, size_t n) { memmove(to, from, n); }
void bzero(void *to, size_t n) { memset(to, 0, n); }

char *strtok(char *s, const char *set) { return strtok_r(s, set, &__strtok_rest); }

// <wchar.h>.

size_t wcslen(const wchar_t *s) {
    size_t n = 0;
    while (s[n]) n++;
    return n;
}
