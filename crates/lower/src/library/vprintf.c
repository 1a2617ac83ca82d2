// `vprintf` and its kin, which print one conversion at a time. A `sink` is 1 for `stdout`, 2 for
// `stderr`, or 0 for the `room` bytes at `to`. The commonest conversions have literal formats, so that
// the provers can follow them.

int __print_character(int sink, char *to, size_t room, int value) {
    if (sink == 1) return printf("%c", value);
    if (sink == 2) return fprintf(stderr, "%c", value);
    return snprintf(to, room, "%c", value);
}

int __print_decimal(int sink, char *to, size_t room, int value) {
    if (sink == 1) return printf("%d", value);
    if (sink == 2) return fprintf(stderr, "%d", value);
    return snprintf(to, room, "%d", value);
}

int __print_string(int sink, char *to, size_t room, const char *value) {
    if (sink == 1) return printf("%s", value);
    if (sink == 2) return fprintf(stderr, "%s", value);
    return snprintf(to, room, "%s", value);
}

// These take a format with `*.*` for its width and precision.
int __convert_integer(int sink, char *to, size_t room, const char *format, int width, int precision, long value) {
    if (sink == 1) return printf(format, width, precision, value);
    if (sink == 2) return fprintf(stderr, format, width, precision, value);
    return snprintf(to, room, format, width, precision, value);
}

int __convert_float(int sink, char *to, size_t room, const char *format, int width, int precision, double value) {
    if (sink == 1) return printf(format, width, precision, value);
    if (sink == 2) return fprintf(stderr, format, width, precision, value);
    return snprintf(to, room, format, width, precision, value);
}

int __convert_string(int sink, char *to, size_t room, const char *format, int width, int precision, const char *value) {
    if (sink == 1) return printf(format, width, precision, value);
    if (sink == 2) return fprintf(stderr, format, width, precision, value);
    return snprintf(to, room, format, width, precision, value);
}

int __print_list(int sink, char *buffer, size_t size, const char *format, va_list list) {
    int length = 0;
    if (size) *buffer = 0;
    for (size_t i = 0; format[i]; i++) {
        size_t room = (size_t)length < size ? size - length : 0;
        char *to = room ? buffer + length : buffer;
        if (format[i] != '%' || format[++i] == '%') length += __print_character(sink, to, room, format[i]);
        else if (format[i] == 'c') length += __print_character(sink, to, room, va_arg(list, int));
        else if (format[i] == 'd') length += __print_decimal(sink, to, room, va_arg(list, int));
        else if (format[i] == 's') length += __print_string(sink, to, room, va_arg(list, char *));
        else {
            char own[16] = "%";
            int end = 1, width = 0, precision = -1;
            bool is_long = false;
            for (; format[i] && strchr("-+ #0", format[i]); i++)
                if (!strchr(own, format[i])) own[end++] = format[i];
            if (format[i] == '*') width = va_arg(list, int), i++;
            else for (; format[i] >= '0' && format[i] <= '9'; i++) width = width * 10 + (format[i] - '0');
            if (format[i] == '.' && format[i + 1] == '*') precision = va_arg(list, int), i += 2;
            else if (format[i] == '.')
                for (precision = 0, i++; format[i] >= '0' && format[i] <= '9'; i++) precision = precision * 10 + (format[i] - '0');
            own[end++] = '*', own[end++] = '.', own[end++] = '*';
            for (int count = 0; count < 2 && format[i] && strchr("hlzjt", format[i]); count++)
                is_long = format[i] != 'h', own[end++] = format[i++];
            own[end] = format[i];
            if (format[i] && strchr("aAeEfFgG", format[i]))
                length += __convert_float(sink, to, room, own, width, precision, va_arg(list, double));
            else if (format[i] == 's' || format[i] == 'p')
                length += __convert_string(sink, to, room, own, width, precision, va_arg(list, char *));
            else
                length += __convert_integer(sink, to, room, own, width, precision, is_long ? va_arg(list, long) : va_arg(list, int));
        }
    }
    return length;
}

int vprintf(const char *format, va_list list) { return __print_list(1, NULL, 0, format, list); }

int __vfprintf_stderr(const char *format, va_list list) { return __print_list(2, NULL, 0, format, list); }

int vsnprintf(char *to, size_t size, const char *format, va_list list) { return __print_list(0, to, size, format, list); }

int vsprintf(char *to, const char *format, va_list list) { return __print_list(0, to, 1UL << 31, format, list); }
