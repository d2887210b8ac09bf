//! A commander's choice of objectives, as a game for MCTS: it sends each of its forces to a site, and then
//! the enemy does.

use glam::Vec2;
use smallvec::SmallVec;

use super::mcts::{Game, SearchTree, best_move};
use crate::math::Random;

/// A group of agents that fight together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Force {
    /// The number of agents.
    pub strength: f32,
    /// Their centre.
    pub centre: Vec2,
}

/// The problem of assigning forces to sites.
#[derive(Debug)]
pub struct Objectives<'a> {
    /// The positions of the objectives; from 1 to 256 of them.
    pub sites: &'a [Vec2],
    /// The commander's forces.
    pub own: &'a [Force],
    /// The enemy's forces.
    pub foes: &'a [Force],
    /// The travel distance, in metres, that halves a force's effective strength.
    pub half_distance: f32,
}

#[derive(Clone)]
struct GameState<'a> {
    problem: &'a Objectives<'a>,
    /// The effective strength of each force at each site.
    weights: &'a [f32],
    /// The site of each force that has been assigned so far, the commander's first.
    assignments: SmallVec<[u8; 32]>,
    /// Added to both sides at every site, so that a handful of agents does not win one outright.
    prior_strength: f32,
}

impl Game for GameState<'_> {
    type Move = u8;

    fn player(&self) -> usize {
        usize::from(self.assignments.len() >= self.problem.own.len())
    }

    fn moves(&self, moves: &mut Vec<u8>) {
        if self.assignments.len() < self.problem.own.len() + self.problem.foes.len() {
            moves.extend((0..self.problem.sites.len()).map(|site| site as u8));
        }
    }

    fn play(&mut self, site: &u8) {
        self.assignments.push(*site);
    }

    /// The mean share of the sites. Each is shared by the squares of the two strengths, as in Lanchester's square law.
    fn reward(&self, player: usize) -> f32 {
        let count = self.problem.sites.len();
        let mut present = SmallVec::<[[f32; 2]; 16]>::from_elem([self.prior_strength; 2], count);
        for (force, &site) in self.assignments.iter().enumerate() {
            present[usize::from(site)][usize::from(force >= self.problem.own.len())] +=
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
    /// The index of a site for each own force, from a search of `iterations` iterations for each. With no
    /// iterations the sites are random.
    pub fn choose(
        &self,
        iterations: usize,
        random: &mut Random,
    ) -> impl Iterator<Item = usize> + use<> {
        let mut weights = Vec::new();
        let distances = |force: Force| {
            self.sites.iter().map(move |site| site.distance(force.centre) / self.half_distance)
        };
        for &force in self.own {
            weights.extend(distances(force).map(|distance| force.strength / (1.0 + distance)));
        }
        // The enemy cannot react to orders that it has not seen, so it counts for less, and mostly near where it is.
        for &force in self.foes {
            weights.extend(
                distances(force).map(|distance| force.strength / (2.0 + 8.0 * distance * distance)),
            );
        }
        let mean = self.own.iter().map(|force| force.strength).sum::<f32>() / self.own.len() as f32;
        let mut state = GameState {
            problem: self,
            weights: &weights,
            assignments: SmallVec::new(),
            prior_strength: (0.5 * mean).max(0.5),
        };
        for _ in self.own {
            let mut tree = SearchTree::new(state.clone(), Random::keyed(random.bits(), []));
            // Rewards lie close together, so the usual bound would explore too much.
            tree.run(iterations, 0.05, usize::MAX);
            state.play(
                &(best_move(tree.root_stats(), |stats| stats.visits as f64 + stats.mean())
                    .unwrap_or_else(|| random.below(self.sites.len())) as u8),
            );
        }
        state.assignments.into_iter().map(usize::from)
    }
}
