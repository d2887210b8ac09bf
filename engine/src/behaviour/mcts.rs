//! Monte Carlo tree search over a game that the host describes.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use throng_systems::decide::mcts;
use throng_systems::decide::mcts::{MoveStats, SearchTree, best_move};
use throng_systems::math::Random;

use crate::core::limits::{GAIN, check_whole};
use crate::{Error, Result};

/// A position in a game of turns for any number of players, with no chance and nothing hidden.
pub trait Game: Clone + Send + Sync {
    /// A move that a player may make.
    type Move: Clone + Send + Sync;

    /// The player whose turn it is.
    fn player(&self) -> usize;

    /// Appends the legal moves to an empty list, always in the same order; none at the end of the game.
    fn moves(&self, moves: &mut Vec<Self::Move>);

    /// Makes one of the legal moves.
    fn play(&mut self, chosen: &Self::Move);

    /// What the position is worth to a player, from 0 to 1: at the end of the game, or where a rollout is cut off.
    fn reward(&self, player: usize) -> f32;
}

/// How a search picks its final move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pick {
    /// The move with the highest mean reward.
    Max,
    /// The move with the most visits.
    Robust,
    /// A move with both the highest mean reward and the most visits. The search goes on until there
    /// is one, for up to twice its iterations, and then takes the move with the most visits.
    MaxRobust,
    /// The move with the highest mean reward less 1 / √visits.
    Secure,
}

/// The result of a search.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Decision<M> {
    /// The move.
    pub chosen: M,
    /// The move's mean reward for the player who makes it.
    pub value: f32,
    /// The number of iterations that began with the move.
    pub visits: u64,
    /// The iterations of the whole search.
    pub iterations: u64,
}

/// The settings of a search. The result depends on the game and these settings, but not on the
/// number of threads.
#[derive(Clone, Debug)]
#[must_use]
pub struct Mcts {
    iterations: usize,
    exploration: f32,
    rollout_depth: usize,
    pick: Pick,
    trees: usize,
    threads: usize,
    seed: u64,
}

impl Default for Mcts {
    fn default() -> Self {
        Self {
            iterations: 10_000,
            exploration: 1.0,
            rollout_depth: 1000,
            pick: Pick::Robust,
            trees: 1,
            threads: 1,
            seed: 1,
        }
    }
}

/// A host's game, and whether any of its rewards was out of range.
#[derive(Clone)]
struct Checked<'a, G>(G, &'a AtomicBool);

impl<G: Game> mcts::Game for Checked<'_, G> {
    type Move = G::Move;

    fn player(&self) -> usize {
        self.0.player()
    }

    fn moves(&self, moves: &mut Vec<G::Move>) {
        self.0.moves(moves);
    }

    fn play(&mut self, chosen: &G::Move) {
        self.0.play(chosen);
    }

    fn reward(&self, player: usize) -> f32 {
        Some(self.0.reward(player)).filter(|reward| (0.0..=1.0).contains(reward)).unwrap_or_else(
            || {
                self.1.store(true, Relaxed);
                0.0
            },
        )
    }
}

impl Mcts {
    /// The number of iterations, from 1 to 10 million; 10,000 by default. Each iteration is one
    /// rollout, and may add a node for each move of one position.
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations, ..self }
    }

    /// The weight of the bound in UCB1, from 0 to 1000; 1 by default.
    pub fn exploration(self, weight: f32) -> Self {
        Self { exploration: weight, ..self }
    }

    /// The most random moves of a rollout; 1,000 by default.
    pub fn rollout_depth(self, moves: usize) -> Self {
        Self { rollout_depth: moves, ..self }
    }

    /// How the final move is picked; [`Pick::Robust`] by default.
    pub fn pick(self, pick: Pick) -> Self {
        Self { pick, ..self }
    }

    /// Into how many separate trees the iterations are divided, from 1, the default, to 1,024. Their results are
    /// added up.
    pub fn trees(self, trees: usize) -> Self {
        Self { trees, ..self }
    }

    /// How many trees may grow in parallel, from 1, the default, to 1,024. The calling thread
    /// counts as one.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// The seed of the search's random choices; 1 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Finds a move for the player whose turn it is; `None` at the end of the game.
    pub fn search<G: Game>(&self, game: &G) -> Result<Option<Decision<G::Move>>> {
        check_whole("iterations", self.iterations, 1..=10_000_000)?;
        check_whole("threads", self.threads, 1..=1024)?;
        GAIN.check("exploration", self.exploration)?;
        let (mut moves, has_bad_reward) = (Vec::new(), AtomicBool::new(false));
        game.moves(&mut moves);
        let new_tree = |index: usize| {
            SearchTree::new(
                Checked(game.clone(), &has_bad_reward),
                Random::keyed(self.seed, [index as u64]),
            )
        };
        let mut trees: Vec<_> =
            (0..check_whole("trees", self.trees, 1..=1024)?).map(new_tree).collect();

        let (robust, mut iterations) =
            (|tally: MoveStats| tally.visits as f64 + tally.mean() / 2.0, self.iterations);
        let mut tallies = self.grow(&mut trees, iterations, moves.len());
        while self.pick == Pick::MaxRobust
            && iterations < 2 * self.iterations
            && best_move(tallies.clone(), robust) != best_move(tallies.clone(), MoveStats::mean)
        {
            let more = self.iterations.div_ceil(10).min(2 * self.iterations - iterations);
            (tallies, iterations) = (self.grow(&mut trees, more, moves.len()), iterations + more);
        }
        if has_bad_reward.load(Relaxed) {
            return Err(Error::invalid("the game gave a reward that is not from 0 to 1"));
        }
        let score = |tally: MoveStats| match self.pick {
            Pick::Max => tally.mean(),
            Pick::Robust | Pick::MaxRobust => robust(tally),
            Pick::Secure => tally.mean() - 1.0 / (tally.visits as f64).sqrt(),
        };
        Ok(best_move(tallies.clone(), score).map(|index| Decision {
            chosen: moves.swap_remove(index),
            value: tallies[index].mean() as f32,
            visits: tallies[index].visits,
            iterations: iterations as u64,
        }))
    }

    /// Divides more iterations among the trees, and returns the statistics of each of the root's
    /// `moves`, summed over the trees.
    fn grow<G: Game>(
        &self,
        trees: &mut [SearchTree<Checked<'_, G>>],
        iterations: usize,
        moves: usize,
    ) -> Vec<MoveStats> {
        let share = |index: usize| (iterations + self.trees - 1 - index) / self.trees;
        let per_thread = self.trees.div_ceil(self.threads);
        let run = |(trees, first): (&mut [SearchTree<Checked<'_, G>>], usize)| {
            trees.iter_mut().zip(first..).for_each(|(tree, index)| {
                tree.run(share(index), self.exploration.into(), self.rollout_depth)
            });
        };
        std::thread::scope(|scope| {
            let mut runs = trees.chunks_mut(per_thread).zip((0..).step_by(per_thread));
            let own = runs.next();
            runs.for_each(|other| _ = scope.spawn(move || run(other)));
            own.into_iter().for_each(run);
        });
        let mut sums = vec![MoveStats::default(); moves];
        for tree in &*trees {
            sums.iter_mut().zip(tree.root_stats()).for_each(|(sum, more)| {
                *sum = MoveStats { visits: sum.visits + more.visits, total: sum.total + more.total }
            });
        }
        sums
    }
}
