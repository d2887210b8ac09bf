//! A spatial hash of static points, which can be added and removed.

use glam::{IVec2, Vec2};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// The side of a bucket, in metres.
const BUCKET_SIZE: f32 = 8.0;

/// Items at fixed points, in square buckets. Several items may share a point.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpatialHash<T> {
    buckets: FxHashMap<IVec2, Vec<(Vec2, T)>>,
}

impl<T> Default for SpatialHash<T> {
    fn default() -> Self {
        Self { buckets: FxHashMap::default() }
    }
}

fn bucket_of(point: Vec2) -> IVec2 {
    (point / BUCKET_SIZE).floor().as_ivec2()
}

impl<T: Copy> SpatialHash<T> {
    /// Adds an item.
    pub fn insert(&mut self, point: Vec2, item: T) {
        self.buckets.entry(bucket_of(point)).or_default().push((point, item));
    }

    /// Removes the items in a box, edges included, that pass `should_remove`.
    pub fn remove(&mut self, (low, high): (Vec2, Vec2), should_remove: impl Fn(T) -> bool) {
        let is_inside = |point: Vec2| point.cmpge(low).all() && point.cmple(high).all();
        for key in self.keys_in(low, high).collect::<Vec<_>>() {
            if let Some(bucket) = self.buckets.get_mut(&key) {
                bucket.retain(|&(point, item)| !(is_inside(point) && should_remove(item)));
            }
        }
    }

    /// The buckets that a box may touch, in no fixed order.
    fn keys_in(&self, low: Vec2, high: Vec2) -> impl Iterator<Item = IVec2> {
        let (low, high) = (bucket_of(low), bucket_of(high));
        let is_large = (high - low + 1).as_vec2().element_product() > self.buckets.len() as f32;
        let listed = is_large.then(|| self.buckets.keys().copied());
        let counted = (!is_large).then(|| {
            (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| IVec2::new(x, y)))
        });
        listed.into_iter().flatten().chain(counted.into_iter().flatten())
    }

    /// The items at most `reach` from `centre`, in no fixed order.
    pub fn within(&self, centre: Vec2, reach: f32) -> impl Iterator<Item = (Vec2, T)> {
        let buckets =
            self.keys_in(centre - reach, centre + reach).filter_map(|key| self.buckets.get(&key));
        buckets.flatten().copied().filter(move |(point, _)| point.distance(centre) <= reach)
    }

    /// The cheapest item within `reach` that passes `accepts`. Ties are broken by the items' points, and then
    /// by `tie_breaker`. An item's `cost` must be at least its distance from `centre`.
    pub fn cheapest(
        &self,
        (centre, reach): (Vec2, f32),
        cost: impl Fn(Vec2, T) -> Option<f32>,
        tie_breaker: impl Fn(T) -> u32,
        accepts: impl Fn(Vec2, T) -> bool,
    ) -> Option<(Vec2, T)> {
        let (mut ranked, mut done, mut ring) =
            (smallvec::SmallVec::<[_; 128]>::new(), -1.0, BUCKET_SIZE);
        while done < f32::MAX {
            // Every item that costs up to `ring` is within that distance. Once a ring would visit every
            // bucket, one last pass takes all the remaining items.
            let is_last =
                ring >= reach || (2.0 * ring / BUCKET_SIZE).powi(2) > self.buckets.len() as f32;
            let limit = if is_last { f32::MAX } else { ring };
            ranked.extend(self.within(centre, limit.min(reach)).filter_map(|(point, item)| {
                let cost = cost(point, item).filter(|&cost| cost > done && cost <= limit)?;
                Some((
                    [cost.to_bits(), point.x.to_bits(), point.y.to_bits(), tie_breaker(item)],
                    (point, item),
                ))
            }));
            ranked.sort_unstable_by_key(|entry| entry.0);
            let found =
                ranked.drain(..).map(|entry| entry.1).find(|&(point, item)| accepts(point, item));
            if found.is_some() {
                return found;
            }
            (done, ring) = (limit, ring * 2.0);
        }
        None
    }
}
