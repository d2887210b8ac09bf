// Messages between the host, trees and actions.

#include "support.h"

typedef struct {
    int count;
    float level;
    ThrongAgentId sender, recipient;
} Log;

static void note(void *user, ThrongAgentId sender, ThrongAgentId recipient,
                 const ThrongDelivery *delivery) {
    Log *log = user;
    ThrongValue level = SIZED(ThrongValue);
    OK(throng_delivery_get_value(delivery, "level", &level));
    *log = (Log){log->count + 1, level.number, sender, recipient};
}

static ThrongSimulation *world_with_alarms(uint32_t capacity, uint32_t inbox) {
    ThrongSimulation *simulation = world(NULL);
    const ThrongPort arguments[] = {PORT("level", NUMBER), PORT("cause", TEXT), PORT("room", TEXT)};
    OK(throng_add_message_type(simulation,
                               NEW(ThrongMessageType, .name = "alarm", .arguments = arguments,
                                   .argument_count = 3, .capacity = capacity, .inbox = inbox)));
    return simulation;
}

#define ALARM(level, ...)                                                                          \
    NEW(ThrongMessage, .type_name = "alarm", .arguments = &NUMBER("level", level), .argument_count = 1, \
        __VA_ARGS__)
#define LISTENER \
    TREE("<ReceiveMessage type='alarm' arguments='level={level}' each='sum := sum + level'/>")

static void whom_they_reach(void) {
    ThrongSimulation *simulation = world_with_alarms(0, 8);
    ThrongCrowdId crowd = thinkers(simulation, LISTENER);
    ThrongAgentId near = spawn(simulation, crowd, 1, 0), far = spawn(simulation, crowd, 30, 0);
    Log all = {0}, one = {0};
    ThrongSubscription *to_all, *to_one;
    OK(throng_subscribe(simulation, "alarm", 0, note, &all, &to_all));
    OK(throng_subscribe(simulation, "alarm", far, note, &one, &to_one));

    OK(throng_publish(simulation, ALARM(1)));
    OK(throng_publish(simulation, ALARM(2, .centre = {0, 0}, .within = 5)));
    OK(throng_publish(simulation, ALARM(4, .teams = 1 << 1)));
    OK(throng_publish(simulation, ALARM(8, .delay = 1)));
    OK(throng_publish(simulation, ALARM(16, .sender = near, .recipient = far)));
    run(simulation, 1);
    CHECK(value_of(simulation, near, "sum").number == 1 + 2);
    CHECK(value_of(simulation, far, "sum").number == 1 + 16);
    CHECK(all.count == 4 && one.count == 2);
    CHECK(one.level == 16 && one.sender == near && one.recipient == far);

    OK(throng_subscription_destroy(to_one));
    run(simulation, 11);
    CHECK(all.count == 5 && all.level == 8 && all.sender == 0 && all.recipient == 0 &&
          one.count == 2);

    FAILS(INVALID_VALUE, "both",
          throng_publish(simulation, ALARM(1, .recipient = far, .within = 1)));
    FAILS(INVALID_VALUE, "alram", throng_publish(simulation, NEW(ThrongMessage, .type_name = "alram")));
    OK(throng_destroy(simulation));
    OK(throng_subscription_destroy(to_all));
}

static uint32_t shout(void *user, ThrongActor *actor) {
    (void)user;
    const ThrongValue arguments[] = {TEXT("cause", "fire"), TEXT("room", "hall")};
    OK(throng_actor_publish(
        actor, NEW(ThrongMessage, .type_name = "alarm", .arguments = arguments, .argument_count = 2)));
    return THRONG_OUTCOME_SUCCESS;
}

static void hear_shout(void *user, ThrongAgentId sender, ThrongAgentId recipient,
                       const ThrongDelivery *delivery) {
    ThrongValue cause = SIZED(ThrongValue), room = cause, other = cause;
    OK(throng_delivery_get_value(delivery, "cause", &cause));
    OK(throng_delivery_get_value(delivery, "room", &room));
    OK(throng_delivery_get_value(delivery, "other", &other));
    CHECK(strcmp(cause.text, "fire") == 0 && strcmp(room.text, "hall") == 0);
    CHECK(other.kind == THRONG_VALUE_KIND_NONE && recipient == 0);
    *(ThrongAgentId *)user = sender;
}

static void from_an_action(void) {
    ThrongSimulation *simulation = world_with_alarms(0, 0);
    OK(throng_add_leaf(simulation, NEW(ThrongLeaf, .name = "Shout", .tick = shout)));
    ThrongAgentId agent = spawn(simulation, thinkers(simulation, TREE("<Shout/>")), 0, 0),
                  sender = 0;
    ThrongSubscription *subscription;
    OK(throng_subscribe(simulation, "alarm", 0, hear_shout, &sender, &subscription));
    run(simulation, 2);
    CHECK(sender == agent);
    OK(throng_subscription_destroy(subscription));
    OK(throng_destroy(simulation));
}

static void overflow(void) {
    ThrongSimulation *simulation = world_with_alarms(3, 1);
    spawn(simulation, thinkers(simulation, LISTENER), 0, 0);
    for (int i = 0; i < 3; i++) {
        OK(throng_publish(simulation, ALARM(1)));
    }
    FAILS(INVALID_VALUE, "alarm", throng_publish(simulation, ALARM(1)));
    ThrongEvent event = await(simulation, THRONG_EVENT_KIND_OVERFLOW);
    size_t count;
    OK(throng_read_events(simulation, NULL, 0, &count));
    CHECK(count == 1 && event.count == 2 && event.agent == 0 && strcmp(event.text, "alarm") == 0);
    OK(throng_destroy(simulation));
}

static void sounds(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongCrowdId ears = crowd_of(simulation, NEW(ThrongCrowd, .hearing_threshold = 35));
    ThrongAgentId near = spawn(simulation, ears, 15, 0);
    spawn(simulation, ears, 25, 0);
    Log log = {0};
    ThrongSubscription *subscription;
    OK(throng_subscribe(simulation, "heard", 0, note, &log, &subscription));
    OK(throng_make_sound(simulation, AT(0, 0), 60, 0));
    run(simulation, 5);
    CHECK(log.count == 1 && log.recipient == near);
    OK(throng_subscription_destroy(subscription));
    OK(throng_destroy(simulation));
}

int main(void) {
    whom_they_reach();
    from_an_action();
    overflow();
    sounds();
}
