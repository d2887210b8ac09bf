//! Monte Carlo tree search, with the nodes of a tree in one arena.

use crate::math::Random;

/// A position of a game of turns, with nothing hidden.
pub trait Game: Clone {
    /// What a player may do.
    type Move: Clone;

    /// Whose turn it is.
    fn player(&self) -> usize;
    /// Appends the legal moves; none at the end.
    fn moves(&self, moves: &mut Vec<Self::Move>);
    /// Makes one of those.
    fn play(&mut self, chosen: &Self::Move);
    /// What the position is worth to a player, from 0 to 1.
    fn reward(&self, player: usize) -> f32;
}

/// How the visits of a move have gone for the player who makes it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// Their number.
    pub visits: u64,
    /// The sum of their rewards.
    pub total: f64,
}

impl Tally {
    /// The mean reward; 0 without a visit.
    pub fn mean(self) -> f64 {
        self.total / self.visits.max(1) as f64
    }
}

struct Node<M> {
    /// The move that leads here and who makes it; `None` for the root.
    reached_by: Option<(M, usize)>,
    /// In the order of the game's moves; `None` until it is expanded.
    children: Option<std::ops::Range<u32>>,
    tally: Tally,
}

/// One search.
pub struct Tree<G: Game> {
    root: G,
    nodes: Vec<Node<G::Move>>,
    random: Random,
}

impl<G: Game> Tree<G> {
    /// With no iterations yet.
    pub fn new(root: G, random: Random) -> Self {
        Self {
            root,
            nodes: vec![Node { reached_by: None, children: None, tally: Tally::default() }],
            random,
        }
    }

    /// Runs more iterations. `exploration` weighs the bound of UCB1, and a rollout has at most `depth` moves.
    pub fn grow(&mut self, iterations: usize, exploration: f64, depth: usize) {
        let (mut path, mut moves) = (Vec::new(), Vec::new());
        for _ in 0..iterations {
            let mut game = self.root.clone();
            path.clear();
            let mut at = Some(0);
            while let Some(index) = at {
                path.push(index);
                self.nodes[index].reached_by.iter().for_each(|(chosen, _)| game.play(chosen));
                let is_new = index != 0 && self.nodes[index].tally.visits == 0;
                at = if is_new { None } else { self.select(index, &game, &mut moves, exploration) };
            }
            for _ in 0..depth {
                moves.clear();
                game.moves(&mut moves);
                let Some(chosen) = moves.get(self.random.below(moves.len())) else { break };
                game.play(chosen);
            }
            // Paths mostly alternate between two players, and a reward may be dear.
            let mut rewards = smallvec::SmallVec::<[(usize, f32); 4]>::new();
            for &index in &path {
                let Node { reached_by, tally, .. } = &mut self.nodes[index];
                tally.visits += 1;
                let Some(&(_, player)) = reached_by.as_ref() else { continue };
                let known =
                    rewards.iter().position(|known| known.0 == player).unwrap_or_else(|| {
                        rewards.push((player, game.reward(player)));
                        rewards.len() - 1
                    });
                tally.total += f64::from(rewards[known].1);
            }
        }
    }

    /// Expands a node if it is not, and picks a child: an untried one at random, or else by UCB1.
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
                tally: Tally::default(),
            }));
            let children = first..self.nodes.len() as u32;
            self.nodes[index].children.insert(children).clone()
        });
        let (children, nodes) = (children.map(|child| child as usize), &self.nodes);
        let mut untried = children.clone().filter(|&child| nodes[child].tally.visits == 0);
        match untried.clone().count() {
            0 => {
                let spread = exploration * libm::log(nodes[index].tally.visits as f64).sqrt();
                let bounds = children.map(|child| {
                    (
                        child,
                        nodes[child].tally.mean()
                            + spread / (nodes[child].tally.visits as f64).sqrt(),
                    )
                });
                bounds
                    .reduce(|best, other| if other.1 > best.1 { other } else { best })
                    .map(|best| best.0)
            }
            count => untried.nth(self.random.below(count)),
        }
    }

    /// Those of the first moves, in the game's order.
    pub fn tallies(&self) -> impl Iterator<Item = Tally> {
        self.nodes[0]
            .children
            .clone()
            .unwrap_or_default()
            .map(|child| self.nodes[child as usize].tally)
    }
}

/// The index of the first of the visited moves with the most `merit`.
pub fn best(
    tallies: impl IntoIterator<Item = Tally>,
    merit: impl Fn(Tally) -> f64,
) -> Option<usize> {
    let merits = tallies
        .into_iter()
        .enumerate()
        .filter(|(_, tally)| tally.visits > 0)
        .map(|(index, tally)| (index, merit(tally)));
    merits.reduce(|best, other| if other.1 > best.1 { other } else { best }).map(|best| best.0)
}
