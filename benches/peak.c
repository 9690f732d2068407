/* Prints the additions of doubles that one core makes in a nanosecond, when it has nothing else to do. */
#include <stdio.h>
#include <time.h>

typedef double vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));

/* Enough independent sums to hide an addition's latency, and few enough to stay in registers. */
enum { SUMS = 12, ROUNDS = 10000000, TRIES = 10 };

static double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

int main(void) {
    static volatile vector unknown[SUMS];
    double best = 0;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        double began = cpu_ns();
        vector sums[SUMS], term = unknown[0];
        for (int sum = 0; sum < SUMS; sum++) sums[sum] = unknown[sum];
        for (int round = 0; round < ROUNDS; round++)
            for (int sum = 0; sum < SUMS; sum++) sums[sum] += term;
        for (int sum = 0; sum < SUMS; sum++) unknown[sum] = sums[sum];
        double rate = (double)ROUNDS * SUMS * (sizeof(vector) / sizeof(double)) / (cpu_ns() - began);
        best = rate > best ? rate : best;
    }
    printf("additions_per_ns=%g\n", best);
}
