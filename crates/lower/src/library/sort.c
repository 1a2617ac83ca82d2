// `qsort` and `bsearch`, which call the comparison function on the same elements as glibc's do.

// A stable top-down merge sort. `scratch` has room for all the elements.
void __merge_sort(char *base, size_t count, size_t size, int (*compare)(const void *, const void *), char *scratch) {
    if (count <= 1) return;
    size_t left_count = count / 2, right_count = count - left_count, merged_size = 0;
    char *left = base, *right = base + left_count * size;
    __merge_sort(left, left_count, size, compare, scratch);
    __merge_sort(right, right_count, size, compare, scratch);
    for (; left_count && right_count; merged_size += size) {
        if (compare(left, right) <= 0) memmove(scratch + merged_size, left, size), left += size, left_count--;
        else memmove(scratch + merged_size, right, size), right += size, right_count--;
    }
    memmove(scratch + merged_size, left, left_count * size);
    memmove(base, scratch, (count - right_count) * size);
}

void qsort(void *base, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    if (count <= 1) return;
    char scratch[count * size + 1];
    __merge_sort(base, count, size, compare, scratch);
}

void *bsearch(const void *key, const void *base, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = (low + high) / 2;
        char *element = (char *)base + middle * size;
        int order = compare(key, element);
        if (!order) return element;
        if (order < 0) high = middle;
        else low = middle + 1;
    }
    return NULL;
}
