//! The slots and queues of smart objects, and the agents' reservations of them.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use throng_io::unknown_name;
use throng_systems::crowd::BodyParams;
use throng_systems::math::{Vec2, Vec3};
use throng_systems::nav::Terrain;
use throng_systems::spatial::SpatialHash;

use crate::core::limits::{RANGE, TIME, check_whole};
use crate::core::{Time, check_name};
use crate::navigation::check_position;
use crate::{AgentId, Error, ErrorKind, Map, ObjectId, Place, Result, SmartObject};

/// The most slots of an object, and the most agents in its queue.
const MAX_SLOTS: usize = 10_000;

/// A smart object that has been checked against the map.
#[derive(Clone)]
pub(crate) struct Object {
    pub(crate) kind: usize,
    /// Each slot's position, and the agent that has reserved it.
    pub(crate) slots: Vec<(Vec3, Option<AgentId>)>,
    /// The points at which the agents in the queue stand.
    pub(crate) queue_points: Vec<Vec3>,
    pub(crate) queue: VecDeque<AgentId>,
    pub(crate) duration: f32,
    /// The number of reserved slots.
    pub(crate) users: usize,
    pub(crate) uses: u64,
}

impl Object {
    fn vacancies(&self) -> usize {
        self.slots.len() - self.users + self.queue_points.len() - self.queue.len()
    }

    /// Seconds that a newcomer may expect to wait.
    fn expected_wait(&self) -> f32 {
        let ahead = if self.users < self.slots.len() { 0 } else { self.queue.len() + 1 };
        ahead as f32 * self.duration / self.slots.len() as f32
    }
}

/// The objects of one kind, with their number of free slots and free points in queues.
#[derive(Clone)]
struct Kind {
    name: String,
    /// Each object's index, stored at the position of its first slot.
    objects: SpatialHash<u32>,
    vacancies: usize,
}

/// An agent's reservation of a slot, or of a point in a queue. An agent has at most one.
#[derive(Clone, Copy)]
pub(crate) struct Reservation {
    pub(crate) object: u32,
    /// The leaf that made the reservation.
    pub(crate) leaf: u32,
    pub(crate) place: Vec3,
    pub(crate) has_slot: bool,
    /// The tick in which the use ends, once it has begun.
    pub(crate) until: Option<u64>,
}

/// An agent's request for an object of some kind, `within` so many metres.
#[derive(Clone, Copy)]
pub(crate) struct ObjectQuery {
    pub(crate) agent: AgentId,
    pub(crate) leaf: u32,
    pub(crate) place: Vec3,
    pub(crate) body: BodyParams,
    pub(crate) kind: usize,
    pub(crate) within: f32,
}

/// All smart objects and reservations.
#[derive(Clone, Default)]
pub(crate) struct Objects {
    kinds: Vec<Kind>,
    /// By id; `None` once the object is removed.
    pub(crate) objects: Vec<Option<Object>>,
    pub(crate) reservations: FxHashMap<AgentId, Reservation>,
}

impl Objects {
    pub(crate) fn kind_names(&self) -> impl Iterator<Item = &str> {
        self.kinds.iter().map(|kind| kind.name.as_str())
    }

    pub(crate) fn kind(&self, name: &str) -> Result<usize> {
        let unknown = || Error::invalid(unknown_name("kind of object", name, self.kind_names()));
        self.kind_names().position(|known| known == name).ok_or_else(unknown)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (ObjectId, &str)> {
        (0..).zip(&self.objects).filter_map(|(number, object)| {
            Some((ObjectId(number), self.kinds[object.as_ref()?.kind].name.as_str()))
        })
    }

    pub(crate) fn get(&self, id: ObjectId) -> Result<&Object> {
        let gone = || Error::new(ErrorKind::StaleId, format!("object {} does not exist", id.0));
        self.objects.get(id.index()).and_then(Option::as_ref).ok_or_else(gone)
    }

    /// The positions of the objects of a kind within `reach`, nearest first.
    pub(crate) fn near(&self, kind: usize, centre: Vec2, reach: f32) -> Vec<Vec3> {
        let mut found: Vec<_> = self.kinds[kind].objects.within(centre, reach).collect();
        found.sort_unstable_by_key(|(point, number)| (point.distance(centre).to_bits(), *number));
        found
            .into_iter()
            .filter_map(|(_, number)| Some(self.objects[number as usize].as_ref()?.slots[0].0))
            .collect()
    }

    pub(crate) fn reservation(&self, agent: AgentId) -> Option<&Reservation> {
        self.reservations.get(&agent)
    }

    /// The reachable object with room that would serve the agent soonest, if the agent walked
    /// straight there.
    pub(crate) fn choose(&self, query: &ObjectQuery, terrain: Option<&Terrain>) -> Option<u32> {
        let (ObjectQuery { place, body, within, .. }, kind) = (*query, &self.kinds[query.kind]);
        let object = |number: u32| self.objects[number as usize].as_ref();
        let cost = |point, number| {
            let object = object(number).filter(|object| object.vacancies() > 0)?;
            Some(place.truncate().distance(point) + object.expected_wait() * body.max_speed)
        };
        let is_reachable = |_, number| {
            terrain.zip(object(number)).is_none_or(|(terrain, object)| {
                terrain.connects(place, object.slots[0].0, body.radius)
            })
        };
        let found = (kind.vacancies > 0).then(|| {
            kind.objects.cheapest((place.truncate(), within), cost, |number| number, is_reachable)
        });
        found.flatten().map(|(_, number)| number)
    }

    /// Replaces an agent's reservation with one at the best object: the nearest free slot, or else
    /// the tail of the queue.
    pub(crate) fn reserve(&mut self, query: &ObjectQuery, terrain: Option<&Terrain>) {
        self.release(query.agent, false);
        let Some(number) = self.choose(query, terrain) else { return };
        let Some(object) = &mut self.objects[number as usize] else { return };
        let distance = |slot: &&mut (Vec3, _)| slot.0.distance(query.place).to_bits();
        let (place, has_slot) =
            match object.slots.iter_mut().filter(|slot| slot.1.is_none()).min_by_key(distance) {
                Some((place, user)) => {
                    (*user, object.users) = (Some(query.agent), object.users + 1);
                    (*place, true)
                }
                None => {
                    object.queue.push_back(query.agent);
                    (object.queue_points[object.queue.len() - 1], false)
                }
            };
        self.kinds[object.kind].vacancies -= 1;
        self.reservations.insert(
            query.agent,
            Reservation { object: number, leaf: query.leaf, place, has_slot, until: None },
        );
    }

    /// Ends an agent's reservation, and moves up the agents behind it. Returns the object.
    pub(crate) fn release(&mut self, agent: AgentId, has_used: bool) -> Option<ObjectId> {
        let number = self.reservations.remove(&agent)?.object;
        let object = self.objects[number as usize].as_mut()?;
        self.kinds[object.kind].vacancies += 1;
        object.uses += u64::from(has_used);
        object.queue.retain(|&other| other != agent);
        let mut move_up = |agent: AgentId, place: Vec3, has_slot: bool| {
            self.reservations.entry(agent).and_modify(|reservation| {
                *reservation = Reservation { place, has_slot, ..*reservation }
            });
        };
        if let Some((place, user)) = object.slots.iter_mut().find(|slot| slot.1 == Some(agent)) {
            *user = object.queue.pop_front().inspect(|&next| move_up(next, *place, true));
            object.users -= usize::from(user.is_none());
        }
        object
            .queue
            .iter()
            .zip(&object.queue_points)
            .for_each(|(&waiting, &place)| move_up(waiting, place, false));
        Some(ObjectId(number))
    }

    /// Removes an object. Its users and its queue lose their reservations.
    pub(crate) fn remove(&mut self, id: ObjectId) -> Result<()> {
        self.get(id)?;
        if let Some(object) = self.objects[id.index()].take() {
            let (kind, point) = (&mut self.kinds[object.kind], object.slots[0].0.truncate());
            kind.vacancies -= object.vacancies();
            kind.objects.remove((point, point), |number| number == id.0);
            object
                .slots
                .iter()
                .filter_map(|slot| slot.1)
                .chain(object.queue)
                .for_each(|agent| _ = self.reservations.remove(&agent));
        }
        Ok(())
    }
}

impl Objects {
    pub(crate) fn add(&mut self, object: &SmartObject, map: Option<&Map>) -> Result<ObjectId> {
        check_name("kind of object", &object.kind, std::iter::empty())?;
        check_whole("the number of slots", object.slots.len(), 1..=MAX_SLOTS)?;
        let slots = object
            .slots
            .iter()
            .map(|&slot| Ok((check_position(map, "a slot at", slot)?, None)))
            .collect::<Result<_>>()?;
        let (queue_points, duration) =
            (space_out_queue(object, map)?, TIME.check("duration", object.duration)?);
        let kind = self.kind(&object.kind).unwrap_or_else(|_| self.add_kind(&object.kind));
        Ok(self.push(Object {
            kind,
            slots,
            queue_points,
            queue: VecDeque::new(),
            duration,
            users: 0,
            uses: 0,
        }))
    }

    /// Adds a kind that has no objects yet, and returns its index.
    pub(crate) fn add_kind(&mut self, name: &str) -> usize {
        self.kinds.push(Kind {
            name: name.to_owned(),
            objects: SpatialHash::default(),
            vacancies: 0,
        });
        self.kinds.len() - 1
    }

    /// Adds an object that has been checked.
    pub(crate) fn push(&mut self, object: Object) -> ObjectId {
        let (kind, number) = (&mut self.kinds[object.kind], self.objects.len() as u32);
        kind.objects.insert(object.slots[0].0.truncate(), number);
        kind.vacancies += object.vacancies();
        self.objects.push(Some(object));
        ObjectId(number)
    }

    /// Begins the use of an agent's slot, for so many `seconds` or else for the object's own
    /// duration.
    pub(crate) fn begin_use(&mut self, agent: AgentId, seconds: Option<f32>, time: Time) {
        let own = self.reservation(agent).and_then(|reservation| {
            Some(self.objects[reservation.object as usize].as_ref()?.duration)
        });
        let until = seconds.or(own).map(|seconds| time.tick_after(seconds));
        self.reservations.entry(agent).and_modify(|reservation| reservation.until = until);
    }
}

/// Evenly spaced points along an object's queue, from its head.
fn space_out_queue(object: &SmartObject, map: Option<&Map>) -> Result<Vec<Vec3>> {
    let (spacing, what) = (RANGE.check("spacing", object.spacing)?, "the queue at");
    let corners: Vec<Vec3> = object
        .queue
        .iter()
        .map(|&corner| check_position(map, what, corner))
        .collect::<Result<_>>()?;
    let (mut places, mut along) = (Vec::from_iter(corners.first().copied()), spacing);
    for leg in corners.windows(2) {
        let length = leg[0].distance(leg[1]);
        while along <= length + 1e-3 {
            check_whole("the number of places in the queue", places.len() + 1, 0..=MAX_SLOTS)?;
            places.push(check_position(
                map,
                what,
                Place::from_vec3(leg[0].lerp(leg[1], (along / length).min(1.0))),
            )?);
            along += spacing;
        }
        along -= length;
    }
    Ok(places)
}

impl Hash for Objects {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for object in &self.objects {
            object.as_ref().map(|object| object.uses).hash(hasher);
            let agents = object.iter().flat_map(|object| {
                object.slots.iter().map(|slot| slot.1).chain(object.queue.iter().copied().map(Some))
            });
            for agent in agents {
                (
                    agent,
                    agent
                        .and_then(|agent| self.reservation(agent))
                        .map(|reservation| (reservation.leaf, reservation.until)),
                )
                    .hash(hasher);
            }
        }
    }
}
