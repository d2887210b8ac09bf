//! The progress of an agent's order.

use std::hash::Hash;

use throng_systems::crowd::{OrderKind, View};
use throng_systems::nav::{PathExtent, RequestState};

/// The progress of an agent's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// The agent has no order.
    Idle,
    /// The agent waits for a path. Meanwhile it heads straight for its goal, unless that was
    /// unreachable.
    Pending,
    /// The agent is on its way.
    Moving,
    /// The agent has reached its goal.
    Arrived,
    /// No path leads to the goal, and the agent goes or has gone as near as it can.
    Partial,
    /// No path leads to the goal, and the agent stands still.
    Unreachable,
    /// The agent has made no headway for some seconds, and keeps trying.
    Blocked,
    /// The agent is in a tile that is not loaded. It stands, and keeps any order until the tile is back.
    Unloaded,
}

pub(crate) fn status(view: &View<'_>, row: usize) -> Status {
    let route = view.routes.get(row).map(|route| (route.extent, route.request));
    match view.orders[row].kind {
        _ if view.routes.get(row).is_some_and(|route| route.is_stranded) => Status::Unloaded,
        OrderKind::None => Status::Idle,
        OrderKind::Travel | OrderKind::Unreachable
            if matches!(route, Some((None, RequestState::Needed | RequestState::Pending))) =>
        {
            Status::Pending
        }
        OrderKind::Travel if matches!(route, Some((Some(PathExtent::Partial), _))) => {
            Status::Partial
        }
        OrderKind::Partial => Status::Partial,
        OrderKind::Travel | OrderKind::Steer => Status::Moving,
        OrderKind::Blocked => Status::Blocked,
        OrderKind::Arrived => Status::Arrived,
        OrderKind::Unreachable => Status::Unreachable,
    }
}
