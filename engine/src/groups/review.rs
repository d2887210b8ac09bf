//! Keeps groups in formation.

use throng_systems::crowd::{GroupReview, MemberOrder, Turns};

use super::membership::Groups;
use crate::core::{Time, Workers};
use crate::navigation::{Navigation, request_path_if_needed};
use crate::world::{World, views};

const CHUNK_GROUPS: usize = 256;
const REVIEWS_PER_SECOND: f32 = 5.0;

/// The `groups` stage: reviews in parallel the formations whose turn it is, and then gives their
/// members the resulting orders.
pub(crate) fn review_groups(
    Workers { scheduler, arena, .. }: &mut Workers,
    world: &mut World,
    mut navigation: Option<&mut Navigation>,
    groups: &mut Groups,
) {
    if groups.all.is_empty() {
        return;
    }
    let World { crowds, slots, time: Time { tick, dt }, .. } = world;
    groups.all.retain(|group| !group.members.is_empty());
    let (tick, period) = (*tick, Turns::new(REVIEWS_PER_SECOND, *dt, 0).period);
    let views = views(crowds, arena);
    let review = GroupReview {
        locate: &|member| {
            let at = slots.find(member).expect("an agent leaves its group when it is despawned");
            let (crowd, row) = at.indices();
            (&views[crowd], row)
        },
        map: navigation.as_ref().map(|navigation| (navigation.terrain(), &navigation.waypoints)),
        seconds: period as f32 * *dt,
    };
    let mut phase = scheduler.phase("groups");
    phase.job(
        "groups",
        1000 * groups.all.len() / period as usize,
        groups.all.chunks_mut(CHUNK_GROUPS),
        move |groups, _| {
            groups
                .iter_mut()
                .filter(|group| (group.id + tick) % period == 0)
                .for_each(|group| review.run(group));
        },
    );
    phase.run();

    scheduler.serial("groups", || {
        let crowds =
            arena.alloc_slice_fill_iter(crowds.iter_mut().map(|crowd| crowd.table.columns()));
        for group in &mut groups.all {
            for (at, command) in group
                .members
                .iter()
                .filter_map(|&member| slots.find(member))
                .zip(group.commands.drain(..))
            {
                let (crowd, row) = at.indices();
                let columns = &mut crowds[crowd];
                match command {
                    MemberOrder::Keep => {}
                    MemberOrder::Pace(pace) => columns.orders[row].pace = pace,
                    MemberOrder::Steer(point, pace) => columns.steer(row, point, pace),
                    MemberOrder::Travel(goal, goal_kind) => columns.go(
                        row,
                        (goal, goal_kind),
                        navigation.as_ref().map(|navigation| navigation.terrain()),
                    ),
                    MemberOrder::Stand => columns.stop(row),
                }
                request_path_if_needed(columns, row, navigation.as_deref_mut());
            }
        }
    });
}
