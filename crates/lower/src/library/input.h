// The functions that read a stream or a string. A stream is a `const void *`.
int getchar(void);
int getchar_unlocked(void);
int getc(const void *);
int getc_unlocked(const void *);
int fgetc(const void *);
int ungetc(int, const void *);
char *fgets(char *, int, const void *);
char *gets(char *);
size_t fread(void *, size_t, size_t, const void *);
long getline(char **, size_t *, const void *);
long getdelim(char **, size_t *, int, const void *);
int scanf(const char *, ...);
int fscanf(const void *, const char *, ...);
int sscanf(const char *, const char *, ...);
int feof(const void *);
int ferror(const void *);
void clearerr(const void *);
int fclose(const void *);
int fseek(const void *, long, int);
long ftell(const void *);
void rewind(const void *);

// The primitives of input.c. `__consume_line(limit, delimiter)` reads up to `limit` bytes of standard
// input, through the first `delimiter`, and returns their number.
long __get_input_source(void);
long __get_input_offset(void);
size_t __consume_line(size_t, int);
char __get_source_byte(long, long, size_t);
long __append_source_byte(long, unsigned char);
