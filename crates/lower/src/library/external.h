// Standard functions that deal with the world outside. A stream is a `const void *`.
int rand(void);
long random(void);
void srand(unsigned);
void srandom(unsigned);
long time(long *);
long clock(void);
int isatty(int);
int system(const char *);
char *getenv(const char *);

void *fopen(const char *, const char *);
int remove(const char *);
int rename(const char *, const char *);
void perror(const char *);
