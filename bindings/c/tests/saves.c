// Snapshots, saves, and saves that are damaged.

#include "support.h"

static uint32_t count_calls(void *user, ThrongActor *actor) {
    (void)actor;
    ++*(int *)user;
    return THRONG_OUTCOME_SUCCESS;
}

static ThrongSimulation *with_leaf(ThrongSimulation *simulation, int *calls) {
    OK(throng_add_leaf(simulation,
                       NEW(ThrongLeaf, .name = "Count", .tick = count_calls, .user = calls)));
    return simulation;
}

static uint64_t hash_after(ThrongSimulation *simulation, int steps) {
    run(simulation, steps);
    return hash_of(simulation);
}

static void damage(ThrongSimulation *simulation, uint8_t *bytes, size_t count) {
    uint64_t before = hash_of(simulation);
    for (size_t cut = 0; cut < count; cut += cut < 24 ? 1 : 97) {
        FAILS(FORMAT, "", throng_load_bytes(simulation, bytes, cut));
    }
    for (size_t at = 12; at < count; at += 53) {
        bytes[at] ^= 0x10;
        FAILS(FORMAT, "damaged", throng_load_bytes(simulation, bytes, count));
        bytes[at] ^= 0x10;
    }
    write_file("other.save", "This is not a save, though it is long enough.");
    FAILS(FORMAT, "other.save", throng_load(simulation, "other.save"));
    FAILS(IO, "absent.save", throng_load(simulation, "absent.save"));
    CHECK(hash_of(simulation) == before);
}

int main(void) {
    int calls = 0, other_calls = 0;
    ThrongSimulation *simulation = with_leaf(world(ROOMS), &calls);
    ThrongCrowdId crowd =
        thinkers(simulation, TREE("<Parallel><KeepRunningUntilFailure><Count/></"
                                  "KeepRunningUntilFailure><Wander/></Parallel>"));
    OK(throng_scatter(simulation, crowd, NULL, 10, NULL));
    uint64_t then = hash_after(simulation, 5);
    ThrongSnapshot *snapshot;
    OK(throng_snapshot_create(simulation, &snapshot));
    uint64_t later = hash_after(simulation, 10);
    CHECK(later != then);

    for (int again = 0; again < 2; again++) {
        OK(throng_restore(simulation, snapshot));
        CHECK(report_of(simulation).tick == 5 && hash_of(simulation) == then);
        CHECK(hash_after(simulation, 10) == later);
    }
    OK(throng_destroy(simulation));

    size_t count;
    OK(throng_snapshot_read_bytes(snapshot, NULL, 0, &count));
    uint8_t *bytes = malloc(count);
    FAILS(TOO_SMALL, "`bytes`", throng_snapshot_read_bytes(snapshot, bytes, count - 1, &count));
    OK(throng_snapshot_read_bytes(snapshot, bytes, count, &count));
    CHECK(memcmp(bytes, "THRONGSV", 8) == 0);
    OK(throng_snapshot_save(snapshot, "yard.save"));
    FAILS(IO, "absent", throng_snapshot_save(snapshot, "absent/yard.save"));

    // Another simulation needs the leaf, and calls its own: the first one's `user` may be gone.
    ThrongSimulation *other = world(NULL);
    FAILS(INVALID_VALUE, "Count", throng_load_bytes(other, bytes, count));
    FAILS(INVALID_VALUE, "Count", throng_restore(other, snapshot));
    with_leaf(other, &other_calls);
    calls = 0;
    OK(throng_restore(other, snapshot));
    CHECK(hash_after(other, 10) == later);
    CHECK(calls == 0 && other_calls == 100);
    OK(throng_snapshot_destroy(snapshot));

    OK(throng_load(other, "yard.save"));
    CHECK(hash_after(other, 10) == later);
    OK(throng_load_bytes(other, bytes, count));
    damage(other, bytes, count);
    CHECK(hash_after(other, 10) == later);
    OK(throng_destroy(other));
    free(bytes);
}
