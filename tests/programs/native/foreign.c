/* The functions that Foreign.java calls through the foreign linker. */

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <xmmintrin.h>

typedef struct { int64_t a, b; } Longs;
typedef struct { double a, b; } Doubles;
typedef struct { int64_t a; double b; } LongDouble;
typedef struct { double a; int64_t b; } DoubleLong;
typedef struct { float x, y, z; } Floats;
typedef struct { int8_t bytes[3]; } Bytes;
typedef struct { int64_t a; double b; int32_t c; float d; int64_t e; } Large;

/* Its eight integers and ten floats overflow both sets of registers. */
#define MANY(X) X(bool, a), X(float, b), X(int8_t, c), X(double, d), X(int16_t, e), X(double, f), X(uint16_t, g), \
    X(float, h), X(int32_t, i), X(double, j), X(int64_t, k), X(float, l), X(int8_t, m), X(double, n), X(float, o), \
    X(float, p), X(const int32_t *, q), X(double, r)
#define DECLARED(type, name) type name
#define NAMED(type, name) name

double weigh(MANY(DECLARED)) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k + 12 * l + 13 * m
        + 14 * n + 15 * o + 16 * p + 17 * *q + 18 * r;
}

double relay_many(double (*callback)(MANY(DECLARED)), MANY(DECLARED)) { return callback(MANY(NAMED)) + 1; }

/* The ninth float is on the stack while integer registers are free. */
float ninth(float a, float b, float c, float d, float e, float f, float g, float h, float i, int32_t j) {
    return a + b + c + d + e + f + g + h + 100 * i + 1000 * j;
}

/* A function that changes a value, and one that passes a value to and from a callback. */
#define BOTH_WAYS(name, type, change) \
    type change_##name(type it) { change; return it; } \
    type relay_##name(type (*callback)(type), type it) { return change_##name(callback(change_##name(it))); }

BOTH_WAYS(boolean, bool, it = !it)
BOTH_WAYS(byte, int8_t, it = ~it)
BOTH_WAYS(char, uint16_t, it = ~it)
BOTH_WAYS(short, int16_t, it = ~it)
BOTH_WAYS(int, int32_t, it = ~it)
BOTH_WAYS(long, int64_t, it = ~it)
BOTH_WAYS(float, float, it /= 3)
BOTH_WAYS(double, double, it /= 3)
BOTH_WAYS(longs, Longs, it.a += it.b; it.b ^= 5)
BOTH_WAYS(doubles, Doubles, it.a += it.b; it.b /= 3)
BOTH_WAYS(long_double, LongDouble, it.a ^= 9; it.b /= 3)
BOTH_WAYS(double_long, DoubleLong, it.a /= 3; it.b ^= 9)
BOTH_WAYS(floats, Floats, it.x += it.y; it.y += it.z; it.z /= 3)
BOTH_WAYS(bytes, Bytes, it.bytes[0] ^= it.bytes[2]; it.bytes[2] ^= 1)
BOTH_WAYS(large, Large, it.a ^= it.e; it.b /= 3; it.c ^= 7; it.d /= 3)

/* Takes a long and a double, `pairs` times. */
double sum_variadic(int pairs, ...) {
    va_list list;
    va_start(list, pairs);
    double sum = 0;
    for (int i = 0; i < pairs; i++) {
        sum = 2 * sum + va_arg(list, int64_t);
        sum += va_arg(list, double);
    }
    va_end(list);
    return sum;
}

DoubleLong fail_with(int32_t code) {
    errno = code;
    return (DoubleLong) { code / 2.0, -code };
}

/* The last array is on the stack. */
void add_ints(int32_t *sums, int32_t count, int32_t a, int32_t b, int32_t c, int32_t d, const int32_t *terms) {
    errno = count;
    for (int i = 0; i < count; i++) sums[i] += terms[i] + a + b + c + d;
}

typedef struct { int32_t (*callback)(int32_t); int32_t count, sum; } Job;

static void *run_job(void *argument) {
    Job *job = argument;
    for (int i = 0; i < job->count; i++) job->sum += job->callback(i);
    return 0;
}

int32_t on_new_thread(int32_t (*callback)(int32_t), int32_t count) {
    Job job = { callback, count, 0 };
    pthread_t thread;
    if (pthread_create(&thread, 0, run_job, &job) != 0) return -1;
    pthread_join(thread, 0);
    return job.sum;
}

/* Gives -1 if its mode is not as it left it. */
double while_flushing_denormals(double (*callback)(double), double value) {
    unsigned before = _mm_getcsr();
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    double result = callback(value);
    bool is_kept = _MM_GET_FLUSH_ZERO_MODE() == _MM_FLUSH_ZERO_ON;
    _mm_setcsr(before);
    return is_kept ? result : -1;
}
