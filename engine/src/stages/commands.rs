//! Carries out what other threads queued since the last tick, obstacles' timetables and start delays.

use throng_jobs::Scheduler;

use crate::Event;
use crate::remote::Command;
use crate::state::State;

pub(crate) fn commands(
    scheduler: &mut Scheduler,
    state: &mut State,
    waiting: Vec<Command>,
    events: &mut Vec<Event>,
) {
    if !waiting.is_empty()
        || state.is_toggle_due()
        || state.departures.next_due(state.tick).is_some()
    {
        scheduler.serial("commands", || {
            carry_out(state, waiting, events);
            events.extend(std::iter::from_fn(|| state.toggle_next()));
            state.depart();
        });
    }
    if state.may_have_piles() {
        scheduler.serial("commands", || state.spread_piles(events));
    }
}

pub(super) fn carry_out(
    state: &mut State,
    commands: impl IntoIterator<Item = Command>,
    events: &mut Vec<Event>,
) {
    // Orders that follow one another are given together.
    let mut orders = Vec::new();
    for command in commands {
        if let Command::Order(agent, goal) = command
            && let Ok(order) = state.check_order(agent, goal)
        {
            orders.push(order);
            continue;
        }
        state.order_all(&std::mem::take(&mut orders));
        events.extend(apply(state, command));
    }
    state.order_all(&orders);
}

fn apply(state: &mut State, command: Command) -> Option<Event> {
    let (agent, done) = match command {
        Command::Spawn(ticket, crowd, agent) => {
            return Some(match state.spawn(crowd, &[agent], |_, error| error) {
                Ok(ids) => Event::Spawned { ticket, agent: ids[0] },
                Err(error) => {
                    Event::Rejected { ticket: Some(ticket), agent: None, obstacle: None, error }
                }
            });
        }
        Command::SetOpen(obstacle, open) => {
            let error = state.set_open(obstacle, open).err()?;
            return Some(Event::Rejected {
                ticket: None,
                agent: None,
                obstacle: Some(obstacle),
                error,
            });
        }
        Command::Publish(message) => {
            let error = state.publish(&message).err()?;
            return Some(Event::Rejected {
                ticket: None,
                agent: message.recipient(),
                obstacle: None,
                error,
            });
        }
        Command::Complain(error) => {
            return Some(Event::Rejected { ticket: None, agent: None, obstacle: None, error });
        }
        Command::Leave(agent) => {
            (agent, state.slots.locate(agent).map(|_| state.leaving.push(agent)))
        }
        Command::MoveAt(agent, velocity) => (agent, state.move_at(&[(agent, velocity)])),
        Command::SetValue(agent, key, value) => (agent, state.set_value(agent, &key, &value)),
        Command::Teleport(agent, place) => (agent, state.teleport(agent, place)),
        Command::Drive(agent, place) => (agent, state.drive(agent, place)),
        Command::Despawn(agent) => (agent, state.despawn(agent)),
        Command::Order(agent, goal) => (agent, state.order(agent, goal)),
    };
    done.err().map(|error| Event::Rejected {
        ticket: None,
        agent: Some(agent),
        obstacle: None,
        error,
    })
}
