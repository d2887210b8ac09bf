//! Monte Carlo tree search, and Q-learning.

#[path = "../../examples/connect_four.rs"]
#[expect(dead_code, reason = "only its game is needed")]
mod connect_four;

use super::*;

/// Each player's marks as bits.
#[derive(Clone, Copy, Default)]
struct TicTacToe([u16; 2]);

impl TicTacToe {
    fn has_won(self, player: usize) -> bool {
        [0o7, 0o70, 0o700, 0o111, 0o222, 0o444, 0o124, 0o421]
            .iter()
            .any(|line| self.0[player] & line == *line)
    }
}

impl Game for TicTacToe {
    type Move = u16;

    fn player(&self) -> usize {
        (self.0[0] | self.0[1]).count_ones() as usize % 2
    }

    fn moves(&self, moves: &mut Vec<u16>) {
        moves.extend((0..9).map(|cell| 1 << cell).filter(|mark| {
            (self.0[0] | self.0[1]) & mark == 0 && !self.has_won(0) && !self.has_won(1)
        }));
    }

    fn play(&mut self, mark: &u16) {
        self.0[self.player()] |= mark;
    }

    fn reward(&self, player: usize) -> f32 {
        0.5 + 0.5 * (f32::from(self.has_won(player)) - f32::from(self.has_won(1 - player)))
    }
}

/// The number of games from here against all replies, none of which may be lost.
fn games_against_all(search: &Mcts, game: TicTacToe, player: usize) -> usize {
    let mut moves = Vec::new();
    match game.player() == player {
        true => moves.extend(search.search(&game).unwrap().map(|decision| decision.chosen)),
        false => game.moves(&mut moves),
    }
    assert!(!game.has_won(1 - player), "{search:?} lost {:?}", game.0);
    let after = |mark| {
        let mut next = game;
        next.play(mark);
        games_against_all(search, next, player)
    };
    moves.iter().map(after).sum::<usize>().max(1)
}

#[test]
fn it_never_loses_at_tic_tac_toe_against_all_replies() {
    for (pick, player) in [Pick::Max, Pick::Robust, Pick::MaxRobust, Pick::Secure]
        .into_iter()
        .flat_map(|pick| [(pick, 0), (pick, 1)])
    {
        assert!(
            games_against_all(&Mcts::default().pick(pick), TicTacToe::default(), player)
                > [50, 400][player]
        );
    }
}

#[test]
fn it_wins_at_connect_four_against_random_play() {
    let (search, player) =
        (Mcts::default().iterations(1000).trees(2), |seed: u64| seed as usize % 2);
    let wins = (0..200)
        .filter(|&seed| {
            connect_four::play_out(&search, player(seed), seed).unwrap().reward(player(seed)) == 1.0
        })
        .count();
    println!("{wins} of 200");
    assert!(wins >= 190);
}

#[test]
fn threads_change_nothing_and_the_budget_holds() {
    let game = connect_four::ConnectFour::default();
    let search = |threads| {
        Mcts::default().iterations(3001).trees(8).threads(threads).search(&game).unwrap().unwrap()
    };
    assert!(
        [2, 3, 50]
            .map(search)
            .iter()
            .all(|decision| *decision == search(1) && decision.iterations == 3001)
    );
    let spent: Vec<_> = (0..40)
        .map(|seed| {
            Mcts::default()
                .iterations(20)
                .seed(seed)
                .pick(Pick::MaxRobust)
                .search(&game)
                .unwrap()
                .unwrap()
                .iterations
        })
        .collect();
    assert!(
        spent.iter().all(|spent| (20..=40).contains(spent))
            && spent.contains(&20)
            && spent.iter().any(|&spent| spent > 20),
        "{spent:?}"
    );
    assert_says(Mcts::default().trees(0).search(&game), "trees is 0");
    assert_eq!(Mcts::default().search(&TicTacToe([0o7, 0o30])), Ok(None));
}

/// Sowing costs 1 and lets the next reaping bring 10; foraging brings 1, but nothing in the rain.
const FARM: &str = "<ReactiveSequence>
    <LearningSelector name='farm' observe='sown; rain' reward='food' _post='rain := random() < 0.3'>
        <Sequence name='forage'><ScriptCondition code='!sown'/><Script code='food += !rain'/></Sequence>
        <Sequence name='reap'><ScriptCondition code='sown'/><Script code='food += 10 * sown * !rain; sown := false'/></Sequence>
        <Script name='sow' code='food -= 1; sown := true'/>
    </LearningSelector>
</ReactiveSequence>";

#[test]
fn q_learning_finds_a_delayed_reward_and_writes_an_ordinary_tree() {
    let harvest = |crowd: Crowd, steps| {
        let mut simulation = open();
        let crowd = simulation.add_crowd(crowd.think_rate(10.0).value("food", 0.0)).unwrap();
        let ids = simulation.scatter(crowd, Scatter::count(200)).unwrap();
        run(&mut simulation, steps);
        (
            ids.iter().map(|&id| simulation.number(id, "food").unwrap()).sum::<f32>()
                / (200 * steps) as f32,
            simulation.learnt_tree(crowd),
        )
    };
    let (before, nothing) = harvest(thinking(FARM), 200);
    assert_says(nothing, "is not learning");
    let xml = harvest(thinking(FARM).learning(true), 1500).1.unwrap();
    let after = harvest(Crowd::default().behaviour(Behaviour::from_xml(&xml).unwrap()), 200).0;
    // At best it sows, waits out the rain and reaps: 9 in every 1 + 1 / 0.7 ticks.
    assert!(
        (before - 0.7).abs() < 0.02 && (after - 9.0 / (1.0 + 1.0 / 0.7)).abs() < 0.06,
        "{before} and {after}\n{xml}"
    );
    assert!(
        !xml.contains("Learning")
            && xml.contains("<ReactiveFallback name=\"farm\" _post")
            && xml.contains("name=\"learnt\""),
        "{xml}"
    );
}
