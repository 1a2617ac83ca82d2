// gcc's bit operations. Counting the zeros of 0 is undefined, and here runs into a shift fault.
// Loops of a fixed length suit the provers best.
int __builtin_popcount(unsigned x) {
  int n = 0;
  for (int i = 0; i < 32; i++) n += (int)(x >> i & 1);
  return n;
}

int __builtin_parity(unsigned x) {
  for (int half = 16; half; half /= 2) x ^= x >> half;
  return (int)(x & 1);
}

int __builtin_clz(unsigned x) {
  int n = 31;
  for (int half = 16; half; half /= 2)
    if (x >> half) x >>= half, n -= half;
  return n >> (x ? 0 : -1);
}

int __builtin_ctz(unsigned x) {
  int n = 0;
  for (int half = 16; half; half /= 2)
    if (x >> half << half == x) x >>= half, n += half;
  return n >> (x ? 0 : -1);
}

int ffs(int x) {
  for (int i = 0; i < 32; i++)
    if (x >> i & 1) return i + 1;
  return 0;
}

int __builtin_popcountl(unsigned long x) {
  int n = 0;
  for (int i = 0; i < 64; i++) n += (int)(x >> i & 1);
  return n;
}

int __builtin_parityl(unsigned long x) {
  for (int half = 32; half; half /= 2) x ^= x >> half;
  return (int)(x & 1);
}

int __builtin_clzl(unsigned long x) {
  int n = 63;
  for (int half = 32; half; half /= 2)
    if (x >> half) x >>= half, n -= half;
  return n >> (x ? 0 : -1);
}

int __builtin_ctzl(unsigned long x) {
  int n = 0;
  for (int half = 32; half; half /= 2)
    if (x >> half << half == x) x >>= half, n += half;
  return n >> (x ? 0 : -1);
}

int ffsl(long x) {
  for (int i = 0; i < 64; i++)
    if (x >> i & 1) return i + 1;
  return 0;
}

uint16_t __builtin_bswap16(uint16_t x) { return (x & 255) << 8 | (x >> 8 & 255); }

uint32_t __builtin_bswap32(uint32_t x) {
  return (x & 255) << 24 | (x >> 8 & 255) << 16 | (x >> 16 & 255) << 8 | (x >> 24 & 255);
}

uint64_t __builtin_bswap64(uint64_t x) {
  return (x & 255) << 56 | (x >> 8 & 255) << 48 | (x >> 16 & 255) << 40 | (x >> 24 & 255) << 32
       | (x >> 32 & 255) << 24 | (x >> 40 & 255) << 16 | (x >> 48 & 255) << 8 | (x >> 56 & 255);
}

// <endian.h>, on a little-endian machine.
uint16_t htole16(uint16_t x) { return x; }
uint32_t htole32(uint32_t x) { return x; }
uint64_t htole64(uint64_t x) { return x; }
