/* The x87 extended format in software. A value is an `unsigned __int128`: a significand in bits 0 to
   63 whose top bit is set, an exponent plus 20000 in bits 64 to 95, and the sign in bit 96. Where
   the exponent bits are zero, the significand is 0 for zero, 1 for an infinity and 2 for a NaN. */

unsigned __int128 __extended_round(int sign, unsigned __int128 significand, int exponent, int precision, int min_exponent) {
    unsigned __int128 zero = (unsigned __int128)sign << 96;
    if (!significand) return zero;
    int length = significand >> 64 ? 128 - __builtin_clzl(significand >> 64) : 64 - __builtin_clzl(significand);
    int dropped = length - precision > min_exponent - exponent ? length - precision : min_exponent - exponent;
    if (dropped > length) return zero;
    if (dropped > 0) {
        unsigned __int128 half = (unsigned __int128)1 << (dropped - 1), rest = significand & (half - 1 + half);
        significand = significand >> (dropped - 1) >> 1;
        exponent += dropped;
        if (rest > half || (rest == half && (significand & 1))) significand++;
        if (!significand) return zero;
        if (significand >> 64) significand >>= 1, exponent++;
    }
    int shift = __builtin_clzl(significand);
    if (exponent - shift + 63 > 16383) return zero | 1;
    return zero | (unsigned __int128)(exponent - shift + 20000) << 64 | significand << shift;
}

unsigned __int128 __extended_from_integer(int sign, unsigned __int128 magnitude) {
    return __extended_round(sign, magnitude, 0, 64, -16445);
}

unsigned __int128 __extended_from_double(double value) {
    if (value != value) return 2;
    union { double value; unsigned long bits; } parts = { value };
    int sign = parts.bits >> 63, exponent = parts.bits >> 52 & 0x7ff;
    unsigned long fraction = parts.bits & 0xfffffffffffff;
    if (exponent == 0x7ff) return (unsigned __int128)sign << 96 | 1;
    return __extended_round(sign, exponent ? fraction | 1UL << 52 : fraction, (exponent ? exponent : 1) - 1075, 64, -16445);
}

int __extended_get_exponent(unsigned __int128 value) {
    return (int)(unsigned)(value >> 64) - 20000;
}

double __extended_get_class(unsigned __int128 value) {
    double magnitude = (unsigned)(value >> 64) ? 1.0 : (unsigned long)value == 0 ? 0.0 : (unsigned long)value == 1 ? __builtin_inf() : nan("");
    return value >> 96 ? -magnitude : magnitude;
}

double __extended_to_double(unsigned __int128 value, int precision, int min_exponent) {
    if ((unsigned)(value >> 64)) value = __extended_round(value >> 96, (unsigned long)value, __extended_get_exponent(value), precision, min_exponent);
    if (!(unsigned)(value >> 64)) return __extended_get_class(value);
    int power = __extended_get_exponent(value) + 63;
    unsigned long significand = (unsigned long)value >> 11;
    union { unsigned long bits; double value; } parts = {
        power > 1023 ? 0x7ffUL << 52 : power >= -1022 ? ((unsigned long)(power + 1022) << 52) + significand : significand >> (-1022 - power)
    };
    return value >> 96 ? -parts.value : parts.value;
}

double __extended_to_float(unsigned __int128 value) {
    return __extended_to_double(value, 24, -149);
}

unsigned __int128 __extended_negate(unsigned __int128 value) {
    return value ^ (unsigned __int128)1 << 96;
}

signed __int128 __extended_to_integer(unsigned __int128 value) {
    int exponent = __extended_get_exponent(value);
    if (exponent > 0 || (exponent == -20000 && (unsigned long)value)) return (__int128)1 << 64;
    __int128 magnitude = exponent > -64 ? (unsigned long)value >> -exponent : 0;
    return value >> 96 ? -magnitude : magnitude;
}

unsigned __int128 __extended_add(unsigned __int128 a, unsigned __int128 b) {
    if (!(unsigned)(a >> 64) || !(unsigned)(b >> 64)) {
        if ((unsigned)(a >> 64) && !(unsigned long)b) return a;
        if ((unsigned)(b >> 64) && !(unsigned long)a) return b;
        return __extended_from_double(__extended_get_class(a) + __extended_get_class(b));
    }
    unsigned __int128 larger = a << 32 < b << 32 ? b : a, smaller = a ^ b ^ larger;
    int exponent = __extended_get_exponent(larger), distance = exponent - __extended_get_exponent(smaller);
    unsigned __int128 first = (unsigned __int128)(unsigned long)larger << 63, exact = (unsigned __int128)(unsigned long)smaller << 63;
    unsigned __int128 second = distance > 126 ? 1 : exact >> distance | (exact >> distance << distance != exact);
    unsigned __int128 sum = a >> 96 == b >> 96 ? first + second : first - second;
    return __extended_round(sum && larger >> 96, sum, exponent - 63, 64, -16445);
}

unsigned __int128 __extended_subtract(unsigned __int128 a, unsigned __int128 b) {
    return __extended_add(a, __extended_negate(b));
}

unsigned __int128 __extended_multiply(unsigned __int128 a, unsigned __int128 b) {
    if (!(unsigned)(a >> 64) || !(unsigned)(b >> 64)) return __extended_from_double(__extended_get_class(a) * __extended_get_class(b));
    unsigned __int128 product = (unsigned __int128)(unsigned long)a * (unsigned long)b;
    return __extended_round((a ^ b) >> 96, product, __extended_get_exponent(a) + __extended_get_exponent(b), 64, -16445);
}

unsigned __int128 __extended_divide(unsigned __int128 a, unsigned __int128 b) {
    if (!(unsigned)(a >> 64) || !(unsigned)(b >> 64)) return __extended_from_double(__extended_get_class(a) / __extended_get_class(b));
    unsigned long divisor = b;
    unsigned __int128 dividend = a << 64, rest = dividend % divisor << 8;
    unsigned __int128 quotient = dividend / divisor << 8 | rest / divisor | (rest % divisor != 0);
    return __extended_round((a ^ b) >> 96, quotient, __extended_get_exponent(a) - __extended_get_exponent(b) - 72, 64, -16445);
}

double __extended_compare(unsigned __int128 a, unsigned __int128 b) {
    if (a == b && a << 32 != (unsigned __int128)2 << 32) return 0.0;
    return __extended_get_class(__extended_subtract(a, b));
}
