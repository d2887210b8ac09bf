//! Matches the nodes of one version of a file to those of another, so that breakpoints, lights and
//! the selection stay with their nodes through undoing, reloading and other programs' edits.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use throng::CrowdId;

use super::file::{NodeId, TreeFile};

/// Where a text with trees is from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    File(PathBuf),
    /// The text that a crowd was given.
    Crowd(CrowdId),
    /// A document with neither a file nor a crowd, by an id that its editor made.
    Draft(NodeId),
}

impl Source {
    /// The source for a file, which is the same by whatever path the file is reached.
    pub(super) fn file(path: &Path) -> Self {
        Self::File(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
    }
}

#[derive(Default)]
pub(super) struct Identities {
    /// The ids of each version that has been seen, by the hash of its elements.
    versions: HashMap<(Source, u64), Vec<NodeId>>,
    latest: HashMap<Source, TreeFile>,
    /// Counts the times that a known version got other ids.
    pub(super) revision: u64,
}

impl Identities {
    /// Gives the elements the ids that they had before, as far as that can be told.
    pub(super) fn recognise(&mut self, source: &Source, file: &mut TreeFile) {
        if let Some(ids) = self.versions.get(&(source.clone(), whole_hashes(file)[0])) {
            return file.set_ids(ids);
        }
        if let Some(ids) = self.latest.get(source).map(|old| Matching::new(old, file).ids()) {
            file.set_ids(&ids);
        }
        self.record(source, file);
    }

    /// Notes a version whose ids are known.
    pub(super) fn record(&mut self, source: &Source, file: &TreeFile) {
        let ids = file.ids();
        let old = self.versions.insert((source.clone(), whole_hashes(file)[0]), ids.clone());
        self.revision += u64::from(old.is_some_and(|old| old != ids));
        self.latest.insert(source.clone(), file.clone());
    }
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn own_hash(file: &TreeFile, index: usize) -> u64 {
    let element = &file.elements[index];
    let attributes: Vec<_> =
        element.attributes.iter().map(|known| (&known.name, &known.value)).collect();
    hash_of((&element.tag, attributes))
}

/// For each element, a hash of it and all below it.
fn whole_hashes(file: &TreeFile) -> Vec<u64> {
    let mut hashes = vec![0; file.elements.len()];
    for (index, element) in file.elements.iter().enumerate().rev() {
        let children: Vec<u64> = element.children.iter().map(|&child| hashes[child]).collect();
        hashes[index] = hash_of((own_hash(file, index), children));
    }
    hashes
}

/// Hashes by which two elements may match, from the strictest to the loosest.
type Likeness = [u64; 4];

fn likenesses(file: &TreeFile) -> Vec<Likeness> {
    let each = file.elements.iter().zip(whole_hashes(file)).enumerate();
    each.map(|(index, (element, whole))| {
        let kind = (element.is_tree(), element.node_type());
        [
            whole,
            own_hash(file, index),
            hash_of((kind, element.attribute("name"))),
            hash_of(&element.tag),
        ]
    })
    .collect()
}

struct Matching<'a> {
    old: &'a TreeFile,
    new: &'a TreeFile,
    old_likenesses: Vec<Likeness>,
    new_likenesses: Vec<Likeness>,
    /// For each new element, the old element that it is matched to.
    partners: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl<'a> Matching<'a> {
    fn new(old: &'a TreeFile, new: &'a TreeFile) -> Self {
        Self {
            old,
            new,
            old_likenesses: likenesses(old),
            new_likenesses: likenesses(new),
            partners: vec![None; new.elements.len()],
            is_taken: vec![false; old.elements.len()],
        }
    }

    fn ids(mut self) -> Vec<NodeId> {
        self.join(0, 0);
        // Unmatched elements may have moved to another parent.
        let [olds, news] = [self.old, self.new].map(|file| Vec::from_iter(0..file.elements.len()));
        (0..2).for_each(|degree| self.join_alike(&olds, &news, degree));
        let each = self.partners.iter().zip(&self.new.elements);
        each.map(|(partner, element)| partner.map_or(element.id, |old| self.old.elements[old].id))
            .collect()
    }

    /// Matches two elements, and then as many of their children as possible.
    fn join(&mut self, old: usize, new: usize) {
        if self.is_taken[old] || self.partners[new].is_some() {
            return;
        }
        (self.is_taken[old], self.partners[new]) = (true, Some(old));
        let (olds, news) = (&self.old.elements[old].children, &self.new.elements[new].children);
        // Equal children at both ends are matched first, so that identical siblings keep their ids
        // when one between them changes.
        let is_equal = |&(&old, &new): &(&usize, &usize)| {
            self.old_likenesses[old][0] == self.new_likenesses[new][0]
        };
        let starts = olds.iter().zip(news).take_while(is_equal);
        let ends: Vec<_> =
            starts.chain(olds.iter().rev().zip(news.iter().rev()).take_while(is_equal)).collect();
        ends.into_iter().for_each(|(&old, &new)| self.join(old, new));
        (0..Likeness::default().len()).for_each(|degree| self.join_alike(olds, news, degree));
    }

    fn join_alike(&mut self, olds: &[usize], news: &[usize], degree: usize) {
        let mut free: HashMap<u64, VecDeque<usize>> = HashMap::new();
        for &old in olds.iter().filter(|&&old| !self.is_taken[old]) {
            free.entry(self.old_likenesses[old][degree]).or_default().push_back(old);
        }
        for &new in news {
            let Some(alike) = free.get_mut(&self.new_likenesses[new][degree]) else { continue };
            while self.partners[new].is_none()
                && let Some(old) = alike.pop_front()
            {
                self.join(old, new);
            }
        }
    }
}
