//! Port remapping: resolves the keys that a subtree names to keys of the one blackboard.

use std::cell::RefCell;

use rustc_hash::FxHashSet;
use throng_io::excerpt;

use super::library::PortModel;
use super::ports::{braced, given_ports, parse_bool};
use super::xml::Element;
use crate::Result;

#[derive(Debug)]
enum Remap {
    /// A key of the caller.
    Key(String),
    /// A starting value.
    Literal(String),
}

/// One call of a tree.
#[derive(Debug, Default)]
pub(super) struct Scope {
    /// The prefix of the call's private keys, such as `Patrol/`.
    pub(super) prefix: String,
    remaps: Vec<(String, Remap)>,
    /// Whether keys that are not remapped are the caller's (`_autoremap`), unless they begin with
    /// `_`.
    auto_remap: bool,
    /// The indices of the remapped ports that the called tree has used so far.
    used: RefCell<FxHashSet<usize>>,
}

impl Scope {
    /// The scope of the main tree, whose ports may have `defaults`.
    pub(super) fn of_main(defaults: &[PortModel]) -> Self {
        let literal = |(port, text): &PortModel| {
            let text = text.as_ref().filter(|text| braced(port, text).is_none())?;
            Some((port.clone(), Remap::Literal(text.clone())))
        };
        Self { remaps: defaults.iter().filter_map(literal).collect(), ..Self::default() }
    }

    /// The scope of a subtree call. `defaults` are the called tree's declared ports. In format 3 a
    /// `SubTree` names keys without braces.
    pub(super) fn of_call(
        call: &Element,
        prefix: String,
        defaults: &[PortModel],
        is_old: bool,
    ) -> Result<Self> {
        let mut auto_remap = false;
        for switch in ["_autoremap", "__autoremap", "__shared_blackboard"] {
            auto_remap |=
                call.attribute(switch).map_or(Ok(false), |text| parse_bool(switch, text))?;
        }
        let remap = |port: &str, text: &str, is_key: bool| match braced(port, text) {
            Some(key) => (port.to_owned(), Remap::Key(key.to_owned())),
            None if is_key => (port.to_owned(), Remap::Key(text.trim().to_owned())),
            None => (port.to_owned(), Remap::Literal(text.to_owned())),
        };
        let is_name = |text: &str| {
            text.starts_with(|first: char| first.is_alphabetic() || first == '_')
                && parse_bool("", text).is_err()
        };
        let given = given_ports(call).map(|(port, text)| {
            remap(port, text, is_old && call.name != "SubTreePlus" && is_name(text))
        });
        let defaults = defaults
            .iter()
            .filter(|_| !auto_remap)
            .filter_map(|(port, text)| Some(remap(port, text.as_deref()?, false)));
        Ok(Self {
            prefix,
            remaps: given.chain(defaults).collect(),
            auto_remap,
            used: RefCell::default(),
        })
    }

    /// Warnings about the remappings of a `call`. They are valid once the called tree has been
    /// compiled.
    pub(super) fn warnings(&self, call: &Element, is_key: impl Fn(&str) -> bool) -> Vec<String> {
        let warning = |(index, (port, remap)): (usize, &(String, Remap))| match remap {
            _ if !self.used.borrow().contains(&index) => {
                Some(format!("that tree never uses the port `{}`", excerpt(port)))
            }
            Remap::Literal(text) if is_key(text) => Some(format!(
                "`{port}` is given the text `{text}`; for the key, write `{{{text}}}`"
            )),
            _ => None,
        };
        self.remaps.iter().enumerate().take(given_ports(call).count()).filter_map(warning).collect()
    }
}

/// The full name of a key that the last of `scopes` uses, and the starting value that a call gives it.
pub(super) fn resolve<'a>(scopes: &'a [Scope], mut name: &'a str) -> (String, Option<&'a str>) {
    for scope in scopes.iter().rev() {
        if name.starts_with('@') {
            break;
        }
        let found = scope.remaps.iter().position(|(port, _)| port == name);
        scope.used.borrow_mut().extend(found);
        match found.map(|index| &scope.remaps[index].1) {
            Some(Remap::Key(outer)) => name = outer,
            Some(Remap::Literal(text)) => return (format!("{}{name}", scope.prefix), Some(text)),
            None if scope.auto_remap && !name.starts_with('_') => {}
            None => return (format!("{}{name}", scope.prefix), None),
        }
    }
    (name.trim_start_matches('@').to_owned(), None)
}
