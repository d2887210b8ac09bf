//! Carries out what other threads queued since the last tick, and obstacles' timetables.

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
    if !waiting.is_empty() || state.is_toggle_due() {
        scheduler.serial("commands", || {
            events.extend(waiting.into_iter().filter_map(|command| apply(state, command)));
            events.extend(std::iter::from_fn(|| state.toggle_next()));
        });
    }
}

fn apply(state: &mut State, command: Command) -> Option<Event> {
    let (agent, done) = match command {
        Command::Spawn(ticket, crowd, agent) => {
            return Some(match state.spawn(crowd, &[agent], |_, error| error) {
                Ok(ids) => Event::Spawned { ticket, agent: ids[0] },
                Err(error) => Event::Rejected { ticket: Some(ticket), agent: None, error },
            });
        }
        Command::SetOpen(obstacle, open) => {
            let error = state.set_open(obstacle, open).err()?;
            return Some(Event::Rejected { ticket: None, agent: None, error });
        }
        Command::Despawn(agent) => (agent, state.despawn(agent)),
        Command::MoveTo(agent, goal) => (agent, state.order(agent, Some(goal))),
        Command::Stop(agent) => (agent, state.order(agent, None)),
    };
    done.err().map(|error| Event::Rejected { ticket: None, agent: Some(agent), error })
}
