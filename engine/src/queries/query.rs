//! The description of a query.

use throng_systems::crowd::{AgentQuery, QueryShape};
use throng_systems::math::{Vec2, Vec3};
use throng_systems::nav::Terrain;

use crate::core::check_heights;
use crate::core::limits::{
    ANGLE, CLEARANCE, COORDINATE, DISTANCE, check_area, check_point, check_team,
};
use crate::{AgentId, Error, Place, Result};

#[derive(Clone, Copy, Debug)]
enum Shape {
    Radius(f32),
    Anywhere,
    Cone { direction: [f32; 2], angle: f32, range: f32 },
    Box([[f32; 2]; 2]),
    Sweep { to: Place, radius: f32 },
}

/// A question about which agents are somewhere. The answer lists them nearest first, and by id where they are equally near.
///
/// On a level or in the air, distances from a place that has a height count that too. From one without, they are
/// measured from above, through all floors.
///
/// ```
/// # use throng::{Agent, Crowd, Query, Settings, Simulation};
/// let mut simulation = Simulation::new(Settings::default())?;
/// let orcs = simulation.add_crowd(Crowd::default().team(1))?;
/// let ids = simulation.spawn_batch(orcs, [2.0, 9.0, 1.0].map(|x| Agent::at([x, 0.0])))?;
/// let mut hits = Vec::new();
/// simulation.query(Query::within([0.0, 0.0], 5.0).teams([1]), &mut hits)?;
/// assert_eq!(hits.iter().map(|hit| hit.agent).collect::<Vec<_>>(), [ids[2], ids[0]]);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Query {
    origin: Place,
    shape: Shape,
    /// Their bits, or a team that does not exist.
    teams: Result<u32, u32>,
    heights: Option<[f32; 2]>,
    except: Option<AgentId>,
    limit: usize,
    pub(super) is_in_sight: bool,
    /// The asker's, in place of the map's usual one.
    pub(super) eye_height: Option<f32>,
}

impl Query {
    fn new(origin: impl Into<Place>, shape: Shape) -> Self {
        let (origin, teams) = (origin.into(), Ok(u32::MAX));
        Self {
            origin,
            shape,
            teams,
            heights: None,
            except: None,
            limit: usize::MAX,
            is_in_sight: false,
            eye_height: None,
        }
    }

    /// The agents whose centres are at most `radius` metres from `centre`.
    pub fn within(centre: impl Into<Place>, radius: f32) -> Self {
        Self::new(centre, Shape::Radius(radius))
    }

    /// The `count` agents whose centres are nearest to `place`, however far off.
    pub fn nearest(place: impl Into<Place>, count: usize) -> Self {
        Self::new(place, Shape::Anywhere).limit(count)
    }

    /// The agents whose centres are in the box between two opposite corners. Distances are from its middle.
    pub fn in_box(corner: impl Into<[f32; 2]>, opposite: impl Into<[f32; 2]>) -> Self {
        let [a, b] = [corner.into(), opposite.into()];
        Self::new(Vec2::from(a).midpoint(b.into()), Shape::Box([a, b]))
    }

    /// The agents whose centres are within `range` metres of `apex`, and in a cone round `direction` whose whole `angle`
    /// is in degrees. The cone has no limit up or down.
    pub fn in_cone(
        apex: impl Into<Place>,
        direction: impl Into<[f32; 2]>,
        angle: f32,
        range: f32,
    ) -> Self {
        Self::new(apex, Shape::Cone { direction: direction.into(), angle, range })
    }

    /// The agents whose bodies a line passes through. Distances are along it, to where it enters each.
    ///
    /// If both ends have heights, it can pass over or under a body. That is an upright cylinder: on a level as high as the
    /// level was baked for, and in the air as high as it is wide.
    pub fn ray(from: impl Into<Place>, to: impl Into<Place>) -> Self {
        Self::sweep(from, to, 0.0)
    }

    /// As [`Self::ray`], for something that reaches `radius` metres to each side of the line, and above and below it. If both ends are the
    /// same, it finds the bodies that touch a disc.
    pub fn sweep(from: impl Into<Place>, to: impl Into<Place>, radius: f32) -> Self {
        Self::new(from, Shape::Sweep { to: to.into(), radius })
    }

    /// Finds only members of these teams.
    pub fn teams(self, teams: impl IntoIterator<Item = u32>) -> Self {
        let add = |bits: u32, team: u32| 1_u32.checked_shl(team).map(|bit| bits | bit).ok_or(team);
        Self { teams: teams.into_iter().try_fold(0, add), ..self }
    }

    /// As [`Self::teams`], with the bit `1 << team` for each.
    pub fn team_mask(self, bits: u32) -> Self {
        Self { teams: Ok(bits), ..self }
    }

    /// Finds only those whose z is between two heights, on a level or in the air.
    pub fn heights(self, low: f32, high: f32) -> Self {
        Self { heights: Some([low, high]), ..self }
    }

    /// Leaves out one agent, such as the one who asks. It need not be alive.
    pub fn except(self, agent: AgentId) -> Self {
        Self { except: Some(agent), ..self }
    }

    /// Finds at most so many: the nearest.
    pub fn limit(self, count: usize) -> Self {
        Self { limit: count, ..self }
    }

    /// Leaves out those behind the map's walls, floors and closed obstacles. A ray or a sweep then ends at the first wall on
    /// its line. For the other shapes the line of sight runs to each agent's eyes, from the query's place or, if that is
    /// lower, from eye height above its floor.
    pub fn in_sight(self) -> Self {
        Self { is_in_sight: true, ..self }
    }

    /// As [`Self::in_sight`], for an asker with this eye height.
    pub(crate) fn in_sight_from(self, eye_height: f32) -> Self {
        Self { eye_height: Some(eye_height), ..self.in_sight() }
    }

    /// The heights that were given for the two ends of a line, or twice that of a place. Even a flat map's obstacles heed them.
    pub(super) fn given_heights(&self) -> [f32; 2] {
        let to = if let Shape::Sweep { to, .. } = self.shape { to } else { self.origin };
        [self.origin, to].map(|end| end.to_vec3().z)
    }

    /// Checks the query. `lives` tells whether an agent does.
    #[inline]
    pub(super) fn checked(
        &self,
        terrain: Option<&Terrain>,
        lives: impl Fn(AgentId) -> bool,
    ) -> Result<AgentQuery> {
        let has_heights = terrain.is_some_and(Terrain::has_heights);
        let on_map = |place: Vec3| if has_heights { place } else { place.with_z(f32::NAN) };
        let all_round = |range| QueryShape::Sector { range, axis: Vec2::X, cosine: -2.0 };
        let origin = || self.origin.checked("the query's place").map(on_map);
        let shape = match self.shape {
            Shape::Radius(radius) => all_round(DISTANCE.check("radius", radius)?),
            Shape::Anywhere => all_round(16.0 * COORDINATE.max()),
            Shape::Cone { direction, angle, range } => {
                let axis = check_point("direction", direction)?.try_normalize();
                let axis =
                    axis.ok_or_else(|| Error::invalid("the cone's direction has no length"))?;
                let cosine = cone_cosine(ANGLE.check("angle", angle)?);
                QueryShape::Sector { range: DISTANCE.check("range", range)?, axis, cosine }
            }
            Shape::Box(corners) => {
                let (low, high) = check_area("the box", corners)?;
                QueryShape::Box(low, high)
            }
            Shape::Sweep { to, radius } => {
                let to = on_map(to.checked("the line's end")?);
                if to.z.is_nan() != origin()?.z.is_nan() {
                    return Err(Error::invalid(
                        "only one end of the line has a height; give both or neither",
                    ));
                }
                let body_height = terrain.and_then(Terrain::headroom);
                QueryShape::Sweep { to, radius: CLEARANCE.check("radius", radius)?, body_height }
            }
        };
        Ok(AgentQuery {
            origin: origin()?,
            shape,
            teams: self.teams.or_else(check_team)?,
            heights: self.heights.map_or(Ok([f32::MIN, f32::MAX]), check_heights)?,
            except: self.except.filter(|&agent| lives(agent)).map(|agent| agent.slot),
            limit: self.limit,
        })
    }
}

/// The cosine of half a cone's `angle`, which is in degrees.
pub(crate) fn cone_cosine(angle: f32) -> f32 {
    // Exactly -1 would lose agents straight behind to rounding.
    if angle < 360.0 { libm::cosf(angle.to_radians() / 2.0) } else { -2.0 }
}
