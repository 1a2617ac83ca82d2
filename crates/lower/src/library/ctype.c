// <ctype.h> in the "C" locale. A true result is the bit that glibc's table has for the class.
// That table ends at -128 and 255, and `""[c]` faults as an index outside it does.
int isupper(int c) {
  if (c < -128 || c > 255) return ""[c];
  return c >= 'A' && c <= 'Z' ? 256 : 0;
}
int islower(int c) {
  if (c < -128 || c > 255) return ""[c];
  return c >= 'a' && c <= 'z' ? 512 : 0;
}
int isalpha(int c) {
  if (c < -128 || c > 255) return ""[c];
  return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') ? 1024 : 0;
}
int isdigit(int c) { return c >= '0' && c <= '9' ? 2048 : 0; }
int isxdigit(int c) {
  if (c < -128 || c > 255) return ""[c];
  return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'F') || (c >= 'a' && c <= 'f') ? 4096 : 0;
}
int isspace(int c) {
  if (c < -128 || c > 255) return ""[c];
  return c == ' ' || (c >= '\t' && c <= '\r') ? 8192 : 0;
}
int isprint(int c) {
  if (c < -128 || c > 255) return ""[c];
  return c >= ' ' && c <= '~' ? 16384 : 0;
}
int isgraph(int c) {
  if (c < -128 || c > 255) return ""[c];
  return c > ' ' && c <= '~' ? 32768 : 0;
}
int isblank(int c) {
  if (c < -128 || c > 255) return ""[c];
  return c == ' ' || c == '\t';
}
int iscntrl(int c) {
  if (c < -128 || c > 255) return ""[c];
  return (c >= 0 && c < ' ') || c == 127 ? 2 : 0;
}
int ispunct(int c) {
  if (c < -128 || c > 255) return ""[c];
  return (c > ' ' && c < '0') || (c > '9' && c < 'A') || (c > 'Z' && c < 'a') || (c > 'z' && c <= '~') ? 4 : 0;
}
int isalnum(int c) {
  if (c < -128 || c > 255) return ""[c];
  return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') ? 8 : 0;
}
int isascii(int c) { return c >= 0 && c <= 127; }
int tolower(int c) { return c >= 'A' && c <= 'Z' ? c + 32 : c >= -128 && c < -1 ? c + 256 : c; }
int toupper(int c) { return c >= 'a' && c <= 'z' ? c - 32 : c >= -128 && c < -1 ? c + 256 : c; }
int toascii(int c) { return c & 127; }
