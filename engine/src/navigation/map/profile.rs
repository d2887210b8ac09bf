//! A routing, checked against one map.

use throng_systems::math::{InstructionSet, Vec3};
use throng_systems::nav::{
    AreaCosts, Costs, InfluenceCosts, PathQuery, PostProcess, SearchMethod, Terrain,
};
use throng_systems::search::Strategy;

use super::Map;
use crate::core::limits::{COST, INFLUENCE_WEIGHT, WEIGHT};
use crate::{Area, Error, Result, Routing, Search};

const PREPARED_PROFILES: u16 = 8;

/// A routing with its names resolved: the cost of each area, the influence layers and the search
/// method.
#[derive(Clone, Debug)]
pub(crate) struct Profile {
    pub(crate) routing: Routing,
    pub(crate) areas: AreaCosts,
    /// The index and the weight of each influence layer that adds to the cost.
    pub(crate) influences: Vec<(usize, f32)>,
    /// What those layers add; `None` if there are none.
    pub(crate) extra_cost: Option<InfluenceCosts>,
    method: SearchMethod,
}

impl Profile {
    pub(crate) fn new(
        routing: &Routing,
        map: &Map,
        layer_index: impl Fn(&str) -> Result<usize>,
    ) -> Result<Self> {
        let weigh = |(layer, weight): &(String, f32)| {
            Ok((layer_index(layer)?, INFLUENCE_WEIGHT.check("an influence's weight", *weight)?))
        };
        let influences: Vec<_> = routing.influences.iter().map(weigh).collect::<Result<_>>()?;
        let (areas, terrain) = (area_costs(routing, &map.0.areas)?, map.terrain());
        if terrain.is_air() && !influences.is_empty() {
            return Err(Error::invalid("paths in an airspace cannot pay for influence"));
        }
        let method = search_method(routing, &areas, terrain, !terrain.links().is_empty())?;
        let extra_cost = (!influences.is_empty()).then(InfluenceCosts::default);
        Ok(Self { routing: routing.clone(), areas, influences, extra_cost, method })
    }

    /// Its costs once the map has these `areas`. It is an error if its search could not serve those, or the links that the map would have.
    pub(crate) fn costs_for(
        &self,
        areas: &[Area],
        terrain: &Terrain,
        has_links: bool,
    ) -> Result<AreaCosts> {
        let costs = area_costs(&self.routing, areas)?;
        search_method(&self.routing, &costs, terrain, has_links)
            .map_err(|error| error.about("a routing in use"))?;
        Ok(self.areas.replaced_by(costs))
    }

    /// The profile as the one of `index` in a simulation. The whole map is prepared only for the first few.
    pub(crate) fn numbered(self, index: u16) -> Self {
        if index < PREPARED_PROFILES { self } else { Self { areas: self.areas.rare(), ..self } }
    }

    /// The costs of the ground and of influence.
    #[inline]
    pub(crate) fn costs(&self) -> Costs<'_> {
        Costs { areas: &self.areas, extra_cost: self.extra_cost.as_ref() }
    }

    /// A path query with those costs.
    #[inline]
    pub(crate) fn query(
        &self,
        start: Vec3,
        goal: Vec3,
        radius: f32,
        post_process: PostProcess,
    ) -> PathQuery<'_> {
        PathQuery {
            start,
            goal,
            radius,
            costs: self.costs(),
            method: self.method,
            accepts_partial: self.routing.partial,
            post_process,
            set: InstructionSet::widest(),
        }
    }
}

fn area_costs(routing: &Routing, areas: &[Area]) -> Result<AreaCosts> {
    let mut costs: Vec<f32> = areas.iter().map(|area| area.cost).collect();
    for (name, given) in &routing.costs {
        let given = given.map_or(Ok(f32::INFINITY), |cost| COST.check("cost", cost))?;
        let is_meant = |area: &Area| area.names().any(|own| own == name);
        Area::check_name(name, areas)?;
        let meant =
            costs.iter_mut().zip(areas).filter(|(cost, area)| cost.is_finite() && is_meant(area));
        meant.for_each(|(cost, _)| *cost = given);
    }
    Ok(AreaCosts::new(costs))
}

fn search_method(
    routing: &Routing,
    areas: &AreaCosts,
    terrain: &Terrain,
    has_links: bool,
) -> Result<SearchMethod> {
    let is_uniform =
        Costs { areas, extra_cost: None }.is_uniform() && routing.influences.is_empty();
    let refuse = |need: &str| Err(Error::invalid(format!("{need}; use the search `auto`")));
    Ok(match routing.search {
        Search::Auto => SearchMethod::Auto,
        Search::JumpPoints if terrain.is_grid() && is_uniform => SearchMethod::JumpPoints,
        Search::JumpPoints => {
            return refuse("jump-points needs a square grid on which all ground costs the same");
        }
        Search::AnyAngle if terrain.is_mesh() && is_uniform && !has_links => SearchMethod::AnyAngle,
        Search::AnyAngle => {
            return refuse(
                "any-angle needs a mesh without links on which all ground costs the same",
            );
        }
        Search::AStar => SearchMethod::Core(Strategy::A_STAR),
        Search::WeightedAStar(weight) => {
            SearchMethod::Core(Strategy::BestFirst(WEIGHT.check("weight", weight)?))
        }
        Search::Dijkstra => SearchMethod::Core(Strategy::DIJKSTRA),
        Search::BreadthFirst => SearchMethod::Core(Strategy::BreadthFirst),
        Search::DepthFirst => SearchMethod::Core(Strategy::DepthFirst),
    })
}
