//! Has each group whose turn it is review its formation, and gives its members their orders.

use throng_jobs::Scheduler;
use throng_systems::math::Vec3;

use super::march::Review;
use super::{Scratch, views};
use crate::state::{Command, State, Turns, ask_if_wanted};
use crate::store::OrderKind;

const CHUNK_GROUPS: usize = 256;
const REVIEWS_PER_SECOND: f32 = 5.0;

pub(crate) fn groups(scheduler: &mut Scheduler, state: &mut State, scratch: &Scratch) {
    if state.groups.all.is_empty() {
        return;
    }
    let State { groups, crowds, slots, navigation, tick, avoidance, .. } = state;
    groups.all.retain(|group| !group.members.is_empty());
    let (tick, period) = (*tick, Turns::new(REVIEWS_PER_SECOND, avoidance.dt, 0).period);
    let review = Review {
        views: views(crowds, &scratch.arena),
        slots,
        map: navigation
            .as_ref()
            .map(|navigation| (navigation.map.terrain(), &navigation.waypoints)),
        seconds: period as f32 * avoidance.dt,
    };
    let mut phase = scheduler.phase("groups");
    phase.job(
        "groups",
        1000 * groups.all.len() / period as usize,
        groups.all.chunks_mut(CHUNK_GROUPS),
        move |groups, _| {
            groups
                .iter_mut()
                .filter(|group| (group.id.0 + tick) % period == 0)
                .for_each(|group| review.run(group));
        },
    );
    phase.run();

    scheduler.serial("groups", || {
        let crowds = scratch
            .arena
            .alloc_slice_fill_iter(crowds.iter_mut().map(|crowd| crowd.table.columns()));
        for group in &mut groups.all {
            for (at, command) in group
                .members
                .iter()
                .filter_map(|&member| slots.find(member))
                .zip(group.commands.drain(..))
            {
                let (columns, row) = (&mut crowds[at.crowd.index()], at.row as usize);
                match command {
                    Command::Keep => {}
                    Command::Pace(pace) => columns.orders[row].pace = pace,
                    Command::Steer(point, pace) => columns.steer(row, point, pace),
                    Command::Travel(goal, errand) => columns.go(
                        row,
                        (goal, errand),
                        navigation.as_ref().map(|navigation| navigation.map.terrain()),
                    ),
                    Command::Stand => columns.give(row, OrderKind::None, Vec3::ZERO, 0.0),
                }
                ask_if_wanted(columns, row, navigation.as_mut());
            }
        }
    });
}
