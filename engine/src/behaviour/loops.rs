//! The `Loop` nodes, which run their child for each item of a list.

use throng_io::excerpt;
use throng_systems::decide::{NodeKind, Queue, Status, TextOperation, Tree};

use super::ports::{KeyBinder, Port, PortType, braced};
use super::script::Emitter;
use crate::core::{pack_number, parse_number};
use crate::{Error, Result, ValueKind};

/// The type of a loop's items.
#[derive(Clone, Copy)]
pub(super) enum Item {
    Int,
    Bool,
    Double,
    String,
}

impl Item {
    /// The ports of a loop over such items.
    pub(super) const fn ports(self) -> [Port<'static>; 3] {
        [
            Port::new("queue", PortType::Custom, "Items parted by ; or a {key} with such a text"),
            Port::new("value", PortType::Output(self.kind()), "The item").optional(),
            Port::new("if_empty", PortType::Custom, "SUCCESS, FAILURE, RUNNING or SKIPPED")
                .with_default("SUCCESS"),
        ]
    }

    const fn kind(self) -> ValueKind {
        if matches!(self, Self::String) { ValueKind::Text } else { ValueKind::Number }
    }

    /// Fails unless `text` is such an item.
    fn check(self, text: &str) -> Result<()> {
        let wanted = match (self, parse_number(text)) {
            (Self::Int, number) if number.is_none_or(|own| own.fract() != 0.0) => "a whole number",
            (Self::Bool, number) if !matches!(number, Some(0.0 | 1.0)) => "true or false",
            (Self::Double, None) => "a number",
            _ => return Ok(()),
        };
        Err(Error::format(format!("an item is `{}`, but must be {wanted}", excerpt(text))))
    }
}

/// Compiles a loop over a `queue`, which stores each item in the key that the port `value` has.
pub(super) fn compile(
    item: Item,
    [queue, value]: [&str; 2],
    if_empty: Status,
    keys: &mut KeyBinder<'_>,
    tree: &mut Tree,
) -> Result<NodeKind> {
    if !value.is_empty() {
        keys.output("value", value, Some(item.kind()))?;
    }
    let value = braced("value", value).map(|name| keys.key(name, true)).transpose()?;
    let queue = match braced("queue", queue) {
        Some(name) => Queue::Popped(pop(item, name, value, keys, tree)?),
        None => {
            let pack = |text: &str| {
                item.check(text)?;
                keys.layout.literal("an item", text, item.kind()).map(|[a, b, _]| [a, b])
            };
            let items = queue.split_terminator(';').map(pack).collect::<Result<_>>()?;
            let first = value.map(|key| keys.layout.keys[key].column);
            Queue::Listed { items, columns: first.map_or(0..0, |at| at..at + item.kind().width()) }
        }
    };
    tree.tables.queues.push(queue);
    Ok(NodeKind::Loop { queue: tree.tables.queues.len() as u32 - 1, if_empty })
}

/// Adds the bytecode of a [`Queue::Popped`] for the key of this `name`, and returns its index.
fn pop(
    item: Item,
    name: &str,
    value: Option<usize>,
    keys: &mut KeyBinder<'_>,
    tree: &mut Tree,
) -> Result<u32> {
    let key = keys.key(name, false)?;
    let out = &mut Emitter::new(keys);
    let [no, yes, wrong] =
        [0.0, 1.0, -1.0].map(|own| out.literal(pack_number(own), ValueKind::Number));
    let queue = out.key(key);
    let (first, rest) = (
        out.on_texts(TextOperation::FirstItem, queue, queue)?,
        out.on_texts(TextOperation::OtherItems, queue, queue)?,
    );
    let taken = if let Item::String = item { first } else { out.parsed(first)? };
    // A text that is no number gives NaN, which equals nothing.
    let fits = match item {
        Item::String => yes,
        Item::Double => out.infix("==", taken, taken)?,
        Item::Int => {
            let fraction = out.infix("%", taken, yes)?;
            out.infix("<=", fraction, no)?
        }
        Item::Bool => {
            let (is_false, is_true) = (out.infix("==", taken, no)?, out.infix("==", taken, yes)?);
            out.infix("||", is_false, is_true)?
        }
    };
    let verdict = out.select(fits, yes, wrong)?;
    let verdict = out.select(queue, verdict, no)?;
    if let Some(value) = value {
        let is_taken = out.infix(">", verdict, no)?;
        let stored = out.select(is_taken, taken, out.key(value))?;
        out.assign(value, stored)?;
    }
    out.assign(key, rest)?;
    let verdict = out.number(verdict)?;
    Ok(tree.add_code(std::mem::take(&mut out.code).with_result(verdict)))
}
