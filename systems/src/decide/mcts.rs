//! Monte Carlo tree search, with the nodes of a tree in one arena.

use crate::math::Random;

/// A position in a turn-based game of perfect information.
pub trait Game: Clone {
    /// What a player may do.
    type Move: Clone;

    /// The player whose turn it is.
    fn player(&self) -> usize;
    /// Appends the legal moves; there are none when the game is over.
    fn moves(&self, moves: &mut Vec<Self::Move>);
    /// Makes a legal move.
    fn play(&mut self, chosen: &Self::Move);
    /// What the position is worth to a player, from 0 to 1.
    fn reward(&self, player: usize) -> f32;
}

/// The statistics of a move, for the player who makes it.
#[derive(Clone, Copy, Debug, Default)]
pub struct MoveStats {
    /// The number of visits.
    pub visits: u64,
    /// The sum of their rewards.
    pub total: f64,
}

impl MoveStats {
    /// The mean reward; 0 without a visit.
    pub fn mean(self) -> f64 {
        self.total / self.visits.max(1) as f64
    }
}

struct Node<M> {
    /// The move that leads here and the player who makes it; `None` for the root.
    reached_by: Option<(M, usize)>,
    /// The child nodes, in the order of the game's moves; `None` until the node is expanded.
    children: Option<std::ops::Range<u32>>,
    stats: MoveStats,
}

/// A UCT search from one position. It can be continued with more iterations.
pub struct SearchTree<G: Game> {
    root: G,
    nodes: Vec<Node<G::Move>>,
    random: Random,
}

impl<G: Game> SearchTree<G> {
    /// A search with no iterations yet.
    pub fn new(root: G, random: Random) -> Self {
        Self {
            root,
            nodes: vec![Node { reached_by: None, children: None, stats: MoveStats::default() }],
            random,
        }
    }

    /// Runs more iterations. `exploration` weighs the bound of UCB1, and a rollout has at most `depth` moves.
    pub fn run(&mut self, iterations: usize, exploration: f64, depth: usize) {
        let (mut path, mut moves) = (Vec::new(), Vec::new());
        for _ in 0..iterations {
            let mut game = self.root.clone();
            path.clear();
            let mut at = Some(0);
            while let Some(index) = at {
                path.push(index);
                self.nodes[index].reached_by.iter().for_each(|(chosen, _)| game.play(chosen));
                let is_new = index != 0 && self.nodes[index].stats.visits == 0;
                at = if is_new { None } else { self.select(index, &game, &mut moves, exploration) };
            }
            for _ in 0..depth {
                moves.clear();
                game.moves(&mut moves);
                let Some(chosen) = moves.get(self.random.below(moves.len())) else { break };
                game.play(chosen);
            }
            // Cache the reward by player: paths mostly alternate between two players, and a reward may be expensive.
            let mut rewards = smallvec::SmallVec::<[(usize, f32); 4]>::new();
            for &index in &path {
                let Node { reached_by, stats, .. } = &mut self.nodes[index];
                stats.visits += 1;
                let Some(&(_, player)) = reached_by.as_ref() else { continue };
                let known =
                    rewards.iter().position(|known| known.0 == player).unwrap_or_else(|| {
                        rewards.push((player, game.reward(player)));
                        rewards.len() - 1
                    });
                stats.total += f64::from(rewards[known].1);
            }
        }
    }

    /// Expands a node if needed, and picks a child: an untried one at random, or else by UCB1.
    fn select(
        &mut self,
        index: usize,
        game: &G,
        moves: &mut Vec<G::Move>,
        exploration: f64,
    ) -> Option<usize> {
        let children = self.nodes[index].children.clone().unwrap_or_else(|| {
            moves.clear();
            game.moves(moves);
            let (first, player) = (self.nodes.len() as u32, game.player());
            self.nodes.extend(moves.drain(..).map(|chosen| Node {
                reached_by: Some((chosen, player)),
                children: None,
                stats: MoveStats::default(),
            }));
            let children = first..self.nodes.len() as u32;
            self.nodes[index].children.insert(children).clone()
        });
        let (children, nodes) = (children.map(|child| child as usize), &self.nodes);
        let mut untried = children.clone().filter(|&child| nodes[child].stats.visits == 0);
        match untried.clone().count() {
            0 => {
                let spread = exploration * libm::log(nodes[index].stats.visits as f64).sqrt();
                let bounds = children.map(|child| {
                    (
                        child,
                        nodes[child].stats.mean()
                            + spread / (nodes[child].stats.visits as f64).sqrt(),
                    )
                });
                bounds
                    .reduce(|best, other| if other.1 > best.1 { other } else { best })
                    .map(|best| best.0)
            }
            count => untried.nth(self.random.below(count)),
        }
    }

    /// The statistics of the root's moves, in the game's order.
    pub fn root_stats(&self) -> impl Iterator<Item = MoveStats> {
        self.nodes[0]
            .children
            .clone()
            .unwrap_or_default()
            .map(|child| self.nodes[child as usize].stats)
    }
}

/// The index of the visited move with the highest `score`, or the first of equals.
pub fn best_move(
    moves_stats: impl IntoIterator<Item = MoveStats>,
    score: impl Fn(MoveStats) -> f64,
) -> Option<usize> {
    let scores = moves_stats
        .into_iter()
        .enumerate()
        .filter(|(_, stats)| stats.visits > 0)
        .map(|(index, stats)| (index, score(stats)));
    scores.reduce(|best, other| if other.1 > best.1 { other } else { best }).map(|best| best.0)
}
