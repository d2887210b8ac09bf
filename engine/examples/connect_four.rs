//! A game of Connect Four between a search and a random player: `cargo run --release --example connect_four`.

use throng::{Game, Mcts};

const COLUMNS: usize = 7;
const ROWS: usize = 6;

/// Each player's discs as bits, column after column, with a spare bit above each.
#[derive(Clone, Default)]
pub struct ConnectFour {
    discs: [u64; 2],
    heights: [usize; COLUMNS],
    turn: usize,
}

impl ConnectFour {
    fn has_won(&self, player: usize) -> bool {
        let pairs = |step: usize| self.discs[player] & self.discs[player] >> step;
        [1, ROWS, ROWS + 1, ROWS + 2]
            .into_iter()
            .any(|step| pairs(step) & pairs(step) >> (2 * step) != 0)
    }
}

impl Game for ConnectFour {
    type Move = usize;

    fn player(&self) -> usize {
        self.turn
    }

    fn moves(&self, moves: &mut Vec<usize>) {
        if !self.has_won(1 - self.turn) {
            moves.extend((0..COLUMNS).filter(|&column| self.heights[column] < ROWS));
        }
    }

    fn play(&mut self, &column: &usize) {
        self.discs[self.turn] |= 1 << (column * (ROWS + 1) + self.heights[column]);
        self.heights[column] += 1;
        self.turn = 1 - self.turn;
    }

    fn reward(&self, player: usize) -> f32 {
        0.5 + 0.5 * (f32::from(self.has_won(player)) - f32::from(self.has_won(1 - player)))
    }
}

/// Plays to the end, with `search` as the given player.
pub fn play_out(search: &Mcts, player: usize, seed: u64) -> throng::Result<ConnectFour> {
    let mut game = ConnectFour::default();
    for turn in 0.. {
        // A search of one iteration tries one move, drawn at random.
        let mover =
            if game.player() == player { search.clone() } else { Mcts::default().iterations(1) };
        let Some(decision) = mover.seed(seed * 100 + turn).search(&game)? else { break };
        game.play(&decision.chosen);
    }
    Ok(game)
}

fn main() -> throng::Result<()> {
    let game = play_out(&Mcts::default().iterations(20_000).trees(4).threads(2), 0, 1)?;
    for row in (0..ROWS).rev() {
        let cell = |column| {
            [0, 1]
                .into_iter()
                .find(|&player| game.discs[player] >> (column * (ROWS + 1) + row) & 1 == 1)
                .map_or(" .", |player| [" X", " O"][player])
        };
        println!("{}", (0..COLUMNS).map(cell).collect::<String>());
    }
    println!("The search, X, gets {}.", game.reward(0));
    Ok(())
}
