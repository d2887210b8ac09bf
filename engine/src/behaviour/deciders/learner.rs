//! The selector that learns which of its children to run.

use throng_systems::decide::{Learner, NodeKind, QTable};

use super::{Part, port, text};
use crate::Result;
use crate::behaviour::compile::{Compiler, Cursor, check_children};
use crate::behaviour::learner_table::{LearnerTable, learner_id, without_conditions};
use crate::behaviour::ports::Port;
use crate::behaviour::script;
use crate::behaviour::xml::Element;
use crate::core::limits::{SHARE, check_whole};
use crate::core::parse_number;

const OBSERVE: Port<'_> =
    port("observe", "Up to 10 conditions, parted by ; whose truths are the state");
const REWARD: Port<'_> =
    port("reward", "An expression for a running total, whose growth is the reward");
const INTERVAL: Port<'_> =
    port("msec", "The most simulated milliseconds between two choices").with_default("1000");
const EXPLORATION: Port<'_> =
    port("exploration", "The share of choices that are made at random").with_default("0.2");
const DISCOUNT: Port<'_> =
    port("discount", "What is left of a reward that comes a second later").with_default("0.9");

pub(super) static SELECTOR: Part = Part {
    add: Some(selector),
    ..Part::new(
        "LearningSelector",
        "A reactive fallback that can learn which child to run",
        &[OBSERVE, REWARD, INTERVAL, EXPLORATION, DISCOUNT],
    )
    .with_nodes()
};

fn selector(compiler: &mut Compiler<'_>, element: &Element, at: Cursor) -> Result<()> {
    let observed: Vec<&str> = text(element, OBSERVE)
        .split(';')
        .map(str::trim)
        .filter(|condition| !condition.is_empty())
        .collect();
    let (exploration, discount) = compiler.read(element, at, |_, _| {
        check_children(element, 2..=usize::MAX)?;
        check_whole("the number of conditions to observe", observed.len(), 1..=10)?;
        let share = |port: Port<'_>| {
            SHARE.check(port.name, parse_number(text(element, port)).unwrap_or(f32::NAN))
        };
        Ok((share(EXPLORATION)?, share(DISCOUNT)?))
    })?;
    let codes: Vec<_> = observed
        .iter()
        .map(|condition| compiler.code(element, at, condition, script::condition))
        .collect::<Result<_>>()?;
    let (reward, interval) =
        (compiler.number(element, at, REWARD)?, compiler.number(element, at, INTERVAL)?);
    if !compiler.context.is_some_and(|context| context.tree_config.is_learning) {
        let below = compiler.node(element, at, NodeKind::Reactive { swap: true })?;
        return element.children.iter().try_for_each(|child| compiler.add(child, below));
    }

    let (program, learner_id) = (&mut compiler.program, learner_id(element, at.tree));
    if program.learner_tables.iter().all(|learner_table| learner_table.learner_id != learner_id) {
        let observed = observed.iter().map(|&condition| condition.to_owned()).collect();
        program.learner_tables.push(LearnerTable {
            learner_id: learner_id.clone(),
            observed,
            q_table: QTable::new(codes.len(), element.children.len(), discount),
        });
    }
    let values = program
        .learner_tables
        .iter()
        .position(|learner_table| learner_table.learner_id == learner_id)
        .unwrap_or_default() as u32;
    program.tree.tables.learners.push(Learner {
        q_table: values,
        observations: codes.into_iter().flatten().collect(),
        reward,
        interval,
        exploration,
    });
    let kind = NodeKind::Learner(program.tree.tables.learners.len() as u32 - 1);
    let below = compiler.node(element, at, kind)?;
    element.children.iter().try_for_each(|child| compiler.add(&without_conditions(child), below))
}
