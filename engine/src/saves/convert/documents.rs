//! The XML that a behaviour was read from.

use throng_io::MAX_XML_DEPTH;

use super::{Convert, damaged, durable};
use crate::Result;
use crate::behaviour::{Element, Format, Library, Origin, SourceFile};

pub(super) fn capture(library: &Library) -> durable::Documents {
    let trees = library.trees.iter().map(|tree| {
        let mut elements = Vec::new();
        flatten(&tree.top, &mut elements);
        let (id, origin) = (tree.id.clone(), tree.origin.capture());
        let [is_format_3, is_format_4] =
            [Format::Three, Format::Four].map(|own| own == tree.format);
        durable::Tree { id, origin, is_format_3, is_format_4, elements }
    });
    let models = library.models.clone().into_iter();
    let mut node_models: Vec<_> =
        models.map(|(id, ports)| durable::NodeModel { id, ports }).collect();
    node_models.sort_unstable_by(|a, b| a.id.cmp(&b.id));
    durable::Documents {
        trees: trees.collect(),
        main_tree: library.main.capture(),
        node_models,
        roots: library.roots.clone(),
        files: library
            .files
            .iter()
            .map(|file| (file.path.to_path_buf(), file.text.clone()))
            .collect(),
        text: library.text.clone(),
    }
}

pub(super) fn restore(saved: &durable::Documents) -> Result<Library> {
    let mut library = Library::default();
    library.is_saved = true;
    for tree in &saved.trees {
        let top = nest(&mut tree.elements.iter(), 0)?;
        let format = match (tree.is_format_3, tree.is_format_4) {
            (_, true) => Format::Four,
            (true, _) => Format::Three,
            _ => Format::Undeclared,
        };
        library.add_tree(tree.id.clone(), top, Origin::restore(&tree.origin), format)?;
    }
    let models = saved.node_models.iter().map(|model| (model.id.clone(), model.ports.clone()));
    library.models = models.collect();
    library.main = Convert::restore(&saved.main_tree);
    library.roots.clone_from(&saved.roots);
    library.files = saved.files.iter().map(|(path, text)| SourceFile::new(path, text)).collect();
    library.text.clone_from(&saved.text);
    library.resolve_calls()
}

fn flatten(element: &Element, flat: &mut Vec<durable::Element>) {
    flat.push(durable::Element {
        name: element.name.clone(),
        attributes: element.attributes.clone(),
        child_count: element.children.len(),
        line: element.line,
    });
    element.children.iter().for_each(|child| flatten(child, flat));
}

fn nest(flat: &mut std::slice::Iter<'_, durable::Element>, depth: usize) -> Result<Element> {
    let next = flat.next().filter(|_| depth < MAX_XML_DEPTH);
    let next = next.ok_or_else(|| damaged("a tree lacks elements, or nests too deep"))?;
    let children = (0..next.child_count).map(|_| nest(flat, depth + 1));
    Ok(Element {
        attributes: next.attributes.clone(),
        children: children.collect::<Result<_>>()?,
        ..Element::new(&next.name, &[], next.line)
    })
}

impl Convert for Origin {
    type Durable = durable::Origin;

    fn capture(&self) -> durable::Origin {
        durable::Origin { file: self.file.as_deref().map(Into::into), line: self.line }
    }

    fn restore(saved: &durable::Origin) -> Self {
        Self { file: saved.file.as_deref().map(Into::into), line: saved.line }
    }
}
