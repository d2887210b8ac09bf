//! Carries out what other threads queued since the last tick, obstacles' timetables and start delays.

use throng_jobs::{Mailbox, Scheduler};

use crate::Event;
use crate::remote::Command;
use crate::state::State;

pub(crate) fn commands(
    scheduler: &mut Scheduler,
    state: &mut State,
    mailbox: &Mailbox<Command>,
    events: &mut Vec<Event>,
) {
    let waiting = mailbox.take_waiting();
    if !waiting.is_empty()
        || state.is_toggle_due()
        || state.departures.next_due(state.tick).is_some()
    {
        scheduler.serial("commands", || {
            // Orders that follow one another are given together.
            let mut orders = Vec::new();
            for command in waiting {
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
            events.extend(std::iter::from_fn(|| state.toggle_next()));
            state.depart();
        });
    }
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
