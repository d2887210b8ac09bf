//! How an agent stands with its order.

use std::hash::Hash;

use throng_systems::crowd::{OrderKind, View};
use throng_systems::nav::{PathExtent, RequestState};

/// How an agent stands with its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// It has none.
    Idle,
    /// It waits for a path. It heads straight for its goal meanwhile, unless that was unreachable.
    Pending,
    /// It is on its way.
    Moving,
    /// It has reached its goal.
    Arrived,
    /// No path leads to its goal, and it goes or has gone as near as it can.
    Partial,
    /// No path leads to its goal, and it stands.
    Unreachable,
    /// It has made no headway for some seconds, and keeps trying.
    Blocked,
}

pub(crate) fn status(view: &View<'_>, row: usize) -> Status {
    let route = view.routes.get(row).map(|route| (route.extent, route.request));
    match view.orders[row].kind {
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
