// Times 2,000 radius queries among 20,000 moving agents, and checks the last answers by brute
// force. Usage: queries [ROUNDS [THREADS]]

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <throng.h>

enum { AGENTS = 20000, QUERIES = 2000, MOST_ROUNDS = 1000 };
#define RADIUS 2.0f

static void ok(ThrongResult result) {
    if (result != THRONG_RESULT_OK) {
        fprintf(stderr, "%s\n", throng_last_error());
        exit(EXIT_FAILURE);
    }
}

static double milliseconds(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return now.tv_sec % 100000 * 1e3 + now.tv_nsec / 1e6;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *times, int count) {
    qsort(times, count, sizeof *times, by_value);
    return times[count / 2];
}

int main(int argc, char **argv) {
    int rounds = argc > 1 ? atoi(argv[1]) : 101, threads = argc > 2 ? atoi(argv[2]) : 1;
    if (rounds < 1 || rounds > MOST_ROUNDS || threads < 1) {
        fprintf(stderr, "usage: %s [ROUNDS, from 1 to %d [THREADS]]\n", argv[0], MOST_ROUNDS);
        return EXIT_FAILURE;
    }
    static ThrongVec3 positions[AGENTS];
    static ThrongQuery queries[QUERIES];
    static double times[2][MOST_ROUNDS];
    ThrongSettings settings = {.size = sizeof settings, .threads = threads};
    ThrongHits hits = {.size = sizeof hits};
    ThrongSimulation *simulation;
    size_t count;
    ok(throng_create_from_toml("crowd = {count = 20000, goal = 'random'}", NULL, &settings, NULL, 0,
                               &simulation));
    for (int round = 0; round < rounds; round++) {
        ok(throng_step(simulation));
        ok(throng_read_positions(simulation, positions, AGENTS, &count));
        // The first batch after a step also sorts the agents.
        for (int batch = 0; batch < 2; batch++) {
            double start = milliseconds();
            for (int i = 0; i < QUERIES; i++) {
                queries[i] =
                    (ThrongQuery){.size = sizeof *queries, .from = positions[i], .radius = RADIUS};
            }
            ok(throng_query(simulation, queries, QUERIES, &hits));
            times[batch][round] = milliseconds() - start;
        }
    }
    size_t expected = 0;
    for (int i = 0; i < QUERIES; i++) {
        for (int other = 0; other < AGENTS; other++) {
            float x = positions[other].x - positions[i].x, y = positions[other].y - positions[i].y;
            expected += x * x + y * y <= RADIUS * RADIUS;
        }
    }
    printf("%zu hits, and %zu by brute force\n", hits.count, expected);
    printf("first batch after a step %.3f ms, later ones %.3f ms (medians of %d, threads: %d)\n",
           median(times[0], rounds), median(times[1], rounds), rounds, threads);
    ok(throng_destroy(simulation));
    return hits.count == expected ? EXIT_SUCCESS : EXIT_FAILURE;
}
