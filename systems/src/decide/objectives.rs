//! A commander's choice of objectives as a game: it sends each of its forces to one, and then the foe does.

use glam::Vec2;
use smallvec::SmallVec;

use super::mcts::{Game, Tree, best};
use crate::math::Random;

/// Some who fight together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Force {
    /// How many.
    pub strength: f32,
    /// Where.
    pub centre: Vec2,
}

/// A situation.
#[derive(Debug)]
pub struct Objectives<'a> {
    /// The places that are fought over; from 1 to 256.
    pub sites: &'a [Vec2],
    /// The commander's forces.
    pub own: &'a [Force],
    /// The foe's.
    pub foes: &'a [Force],
    /// The metres of marching that halve what a force counts for.
    pub half_distance: f32,
}

#[derive(Clone)]
struct Position<'a> {
    situation: &'a Objectives<'a>,
    /// What each force counts for at each site.
    weights: &'a [f32],
    /// The site of each force so far, its own first.
    sent: SmallVec<[u8; 32]>,
    /// Counted for both sides at every site, so that a handful does not win one outright.
    unknown: f32,
}

impl Game for Position<'_> {
    type Move = u8;

    fn player(&self) -> usize {
        usize::from(self.sent.len() >= self.situation.own.len())
    }

    fn moves(&self, moves: &mut Vec<u8>) {
        if self.sent.len() < self.situation.own.len() + self.situation.foes.len() {
            moves.extend((0..self.situation.sites.len()).map(|site| site as u8));
        }
    }

    fn play(&mut self, site: &u8) {
        self.sent.push(*site);
    }

    /// Each site goes by the squares of the two strengths, as a firefight does.
    fn reward(&self, player: usize) -> f32 {
        let count = self.situation.sites.len();
        let mut present = SmallVec::<[[f32; 2]; 16]>::from_elem([self.unknown; 2], count);
        for (force, &site) in self.sent.iter().enumerate() {
            present[usize::from(site)][usize::from(force >= self.situation.own.len())] +=
                self.weights[force * count + usize::from(site)];
        }
        present
            .iter()
            .map(|sides| {
                sides[player] * sides[player] / (sides[0] * sides[0] + sides[1] * sides[1])
            })
            .sum::<f32>()
            / count as f32
    }
}

impl Objectives<'_> {
    /// The index of a site for each own force, by a search of so many `iterations` for each; with none, at random.
    pub fn choose(
        &self,
        iterations: usize,
        random: &mut Random,
    ) -> impl Iterator<Item = usize> + use<> {
        let mut weights = Vec::new();
        let marches = |force: Force| {
            self.sites.iter().map(move |site| site.distance(force.centre) / self.half_distance)
        };
        for &force in self.own {
            weights.extend(marches(force).map(|march| force.strength / (1.0 + march)));
        }
        // A foe cannot answer orders that it has not seen, so it counts for less, and mostly where it is.
        for &force in self.foes {
            weights
                .extend(marches(force).map(|march| force.strength / (2.0 + 8.0 * march * march)));
        }
        let mean = self.own.iter().map(|force| force.strength).sum::<f32>() / self.own.len() as f32;
        let mut position = Position {
            situation: self,
            weights: &weights,
            sent: SmallVec::new(),
            unknown: (0.5 * mean).max(0.5),
        };
        for _ in self.own {
            let mut tree = Tree::new(position.clone(), Random::keyed(random.bits(), []));
            // Rewards lie close together, so the usual bound would explore too much.
            tree.grow(iterations, 0.05, usize::MAX);
            position.play(
                &(best(tree.tallies(), |tally| tally.visits as f64 + tally.mean())
                    .unwrap_or_else(|| random.below(self.sites.len())) as u8),
            );
        }
        position.sent.into_iter().map(usize::from)
    }
}
