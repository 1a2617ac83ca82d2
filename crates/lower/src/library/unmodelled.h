// Functions whose effects are not modelled. A proof takes each as any external function, and no
// witness passes through one. A stream is a `void *`.

int open(const char *, int, ...);
int close(int);
long read(int, void *, size_t);
long write(int, const void *, size_t);
long pread(int, void *, size_t, long);
long pwrite(int, const void *, size_t, long);
long lseek(int, long, int);
int fsync(int);
int ftruncate(int, long);
int fcntl(int, int, ...);
int ioctl(int, unsigned long, ...);
int access(const char *, int);
int unlink(const char *);
int mkdir(const char *, unsigned);
int rmdir(const char *);
int chmod(const char *, unsigned);
int fchmod(int, unsigned);
unsigned umask(unsigned);
int getpid(void);
int fileno(void *);
void *fdopen(int, const char *);
void *tmpfile(void);
char *strerror(int);
