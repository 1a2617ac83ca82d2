// Functions whose calls become IR on the spot. A stream is a `const void *`.
int printf(const char *, ...);
int fprintf(const void *, const char *, ...);
int puts(const char *);
int fputs(const char *, const void *);
int putchar(int);
int fputc(int, const void *);
int putc(int, const void *);
int fflush(const void *);
int vfprintf(const void *, const char *, va_list);
void va_start(va_list, ...);
void va_copy(va_list, va_list);
void va_end(va_list);
size_t fwrite(const void *, size_t, size_t, const void *);
void setbuf(const void *, char *);
int setvbuf(const void *, char *, int, size_t);
int sprintf(char *, const char *, ...);
int snprintf(char *, size_t, const char *, ...);

void *memcpy(void *, const void *, size_t);
void *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t);
void *malloc(size_t);
void *realloc(void *, size_t);
void free(void *);

void exit(int);
void _exit(int);
void abort(void);
void __builtin_trap(void);
void __builtin_unreachable(void);
void assert(bool);
void assume(bool);
long __builtin_expect(long, long);

int abs(int);
long labs(long);
long llabs(long);
int isnan(double);
int isinf(double);
int isfinite(double);
int signbit(double);
double frexp(double, int *);
float frexpf(float, int *);
double ldexp(double, int);
float ldexpf(float, int);
double __builtin_inf(void);
float __builtin_inff(void);
double nan(const char *);
float nanf(const char *);

// Faults if two ranges overlap.
void __check_disjoint(const void *, size_t, const void *, size_t);
// Sets `errno`, if either version names it.
void __set_errno(int);
