//! Going back gives the states that there were, whatever the user did on the way.

use super::*;

impl Window {
    /// By the slider, and then step by step.
    fn rewind(&mut self, tick: u64, of: u64) {
        let slider = self.harness.get_by_label("Rewind").rect().shrink(6.0);
        self.point(PointerButton::Primary, &[slider.lerp_inside([tick as f32 / of as f32, 0.5])]);
        let mut last = u64::MAX;
        for _ in 0..1000 {
            // It takes as many frames as the steps need.
            match self.simulation().tick() {
                now if now != std::mem::replace(&mut last, now) => self.harness.step(),
                now if now == tick => return,
                now => self
                    .type_key(Modifiers::NONE, if now > tick { Key::Comma } else { Key::Period }),
            }
        }
        panic!("it did not get to step {tick}");
    }

    fn record(&mut self, steps: usize, hashes: &mut Vec<u64>) {
        for _ in 0..steps {
            hashes.push(self.simulation().state_hash());
            self.harness.state_mut().take_steps(1).unwrap();
        }
    }
}

#[test]
fn each_step_comes_back_bit_for_bit_with_orders_obstacles_and_reloads() {
    let crowd = "[[crowd]]\ncount = 3\narea = [[20, 2], [28, 18]]\ntree = 'tree.xml'\n";
    let mut window = Window::on_yard(crowd, &[("tree.xml", &tree("<Wander/>"))]);
    let mut hashes = Vec::new();
    window.record(7, &mut hashes);
    window.click([5.0, 8.0]);
    window.right_click([15.0, 8.0]);
    window.record(16, &mut hashes);
    window.press("Obstacles");
    window.drag([11.0, 5.0], [12.0, 11.0]);
    window.record(12, &mut hashes);
    window.write("tree.xml", &tree("<MoveTo goal=\"2;2\"/>"));
    // So many that the snapshots are thinned.
    window.record(1300, &mut hashes);
    hashes.push(window.simulation().state_hash());
    for tick in [3, 9, 23, 29, 38, 34, 777, 0, 1335] {
        window.rewind(tick, 1335);
        assert_eq!(window.simulation().state_hash(), hashes[tick as usize], "step {tick}");
    }
}

#[test]
fn running_on_from_the_past_forgets_later_orders_and_takes_the_latest_tree() {
    let crowd = "[[crowd]]\ncount = 1\narea = [[20, 2], [28, 18]]\ntree = 'tree.xml'\n";
    let mut window = Window::on_yard(crowd, &[("tree.xml", &tree("<Sleep msec=\"900\"/>"))]);
    window.take_steps(12);
    window.click([5.0, 8.0]);
    window.right_click([15.0, 8.0]);
    window.write("tree.xml", &tree("<MoveTo goal=\"2;2\"/>"));
    window.take_steps(8);
    window.rewind(5, 20);
    window.press("Run");
    window.harness.run_steps(20);
    assert_eq!((window.agent(1).goal, window.agent(4).goal), (None, Some([2.0, 2.0])));
}
