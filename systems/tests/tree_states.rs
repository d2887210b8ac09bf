//! Tree states stay with their rows. The evaluator is tested from XML, in the engine.

use throng_systems::decide::{BLOCK, Tree, TreeStates};
use throng_systems::math::Random;

#[test]
fn removing_a_row_moves_the_last_state_whole() {
    let random = &mut Random::keyed(0, [2]);
    let (mut states, mut plain) = (TreeStates::new(&Tree::default(), &[0.0, 7.0]), Vec::new());
    for serial in 0..3000 {
        if plain.is_empty() || random.below(100) < 53 {
            states.grow(1);
            assert_eq!([0, 1].map(|slot| states.value(plain.len(), slot)), [0.0, 7.0]);
            *states.value_mut(plain.len(), 1) = serial as f32;
            plain.push(serial as f32);
        } else {
            let row = random.below(plain.len());
            states.swap_remove(row);
            plain.swap_remove(row);
        }
        assert!(plain.iter().enumerate().all(|(row, &value)| states.value(row, 1) == value));
    }
    assert!(plain.len() > 2 * BLOCK);
}
