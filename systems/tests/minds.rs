//! Minds keep to their rows. The evaluator is tested from XML, in the engine.

use throng_systems::decide::{BLOCK, Minds, Tree};
use throng_systems::math::Random;

#[test]
fn removing_a_mind_moves_the_last_one_whole() {
    let random = &mut Random::keyed(0, [2]);
    let (mut minds, mut plain) = (Minds::new(&Tree::default(), &[0.0, 7.0]), Vec::new());
    for serial in 0..3000 {
        if plain.is_empty() || random.below(100) < 53 {
            minds.grow(1);
            assert_eq!([0, 1].map(|slot| minds.value(plain.len(), slot)), [0.0, 7.0]);
            *minds.value_mut(plain.len(), 1) = serial as f32;
            plain.push(serial as f32);
        } else {
            let row = random.below(plain.len());
            minds.swap_remove(row);
            plain.swap_remove(row);
        }
        assert!(plain.iter().enumerate().all(|(row, &value)| minds.value(row, 1) == value));
    }
    assert!(plain.len() > 2 * BLOCK);
}
