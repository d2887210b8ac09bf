//! Fixed points that come and go, in square buckets.

use glam::{IVec2, Vec2};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// Metres.
const BUCKET: f32 = 8.0;

/// Items at points.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spots<T> {
    buckets: FxHashMap<IVec2, Vec<(Vec2, T)>>,
}

impl<T> Default for Spots<T> {
    fn default() -> Self {
        Self { buckets: FxHashMap::default() }
    }
}

fn bucket_of(point: Vec2) -> IVec2 {
    (point / BUCKET).floor().as_ivec2()
}

impl<T: Copy> Spots<T> {
    /// Adds an item.
    pub fn insert(&mut self, point: Vec2, item: T) {
        self.buckets.entry(bucket_of(point)).or_default().push((point, item));
    }

    /// Removes the items in a box, edges included, for which `goes` holds.
    pub fn remove(&mut self, (low, high): (Vec2, Vec2), goes: impl Fn(T) -> bool) {
        let is_inside = |point: Vec2| point.cmpge(low).all() && point.cmple(high).all();
        for key in self.keys_in(low, high).collect::<Vec<_>>() {
            if let Some(bucket) = self.buckets.get_mut(&key) {
                bucket.retain(|&(point, item)| !(is_inside(point) && goes(item)));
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

    /// The cheapest item within `reach` that `suits`; ties go by their points, and then by `tie`. No `cost`
    /// is less than the item's distance from `centre`.
    pub fn cheapest(
        &self,
        (centre, reach): (Vec2, f32),
        cost: impl Fn(Vec2, T) -> Option<f32>,
        tie: impl Fn(T) -> u32,
        suits: impl Fn(Vec2, T) -> bool,
    ) -> Option<(Vec2, T)> {
        let (mut ranked, mut done, mut ring) =
            (smallvec::SmallVec::<[_; 128]>::new(), -1.0, BUCKET);
        while done < f32::MAX {
            // All that cost up to `ring` are within that distance.
            // A ring that takes a look at every bucket may as well be the last.
            let is_last =
                ring >= reach || (2.0 * ring / BUCKET).powi(2) > self.buckets.len() as f32;
            let limit = if is_last { f32::MAX } else { ring };
            ranked.extend(self.within(centre, limit.min(reach)).filter_map(|(point, item)| {
                let cost = cost(point, item).filter(|&cost| cost > done && cost <= limit)?;
                Some((
                    [cost.to_bits(), point.x.to_bits(), point.y.to_bits(), tie(item)],
                    (point, item),
                ))
            }));
            ranked.sort_unstable_by_key(|entry| entry.0);
            let found =
                ranked.drain(..).map(|entry| entry.1).find(|&(point, item)| suits(point, item));
            if found.is_some() {
                return found;
            }
            (done, ring) = (limit, ring * 2.0);
        }
        None
    }
}
