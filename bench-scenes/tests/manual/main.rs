//! The manual's code is understood, and its links lead somewhere.

mod snippets;

use std::fs;
use std::path::{Path, PathBuf};

use throng::*;

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let files = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = files.filter(|file| file.extension().is_some_and(|ending| ending == "md"));
    let read = |page: PathBuf| (page.clone(), fs::read_to_string(page).unwrap());
    pages.chain([root.join("README.md")]).map(read).collect()
}

fn blocks(language: &str) -> Vec<(PathBuf, String)> {
    let of_page = |(page, text): (PathBuf, String)| {
        let blocks =
            text.split("```").filter_map(|part| part.strip_prefix(&format!("{language}\n")));
        blocks.map(|block| (page.clone(), block.to_owned())).collect::<Vec<_>>()
    };
    let blocks: Vec<_> = pages().into_iter().flat_map(of_page).collect();
    assert!(!blocks.is_empty());
    blocks
}

/// The README's is a doctest.
#[test]
fn all_its_rust_is_among_the_snippets() {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let compiled = squeezed(include_str!("snippets.rs"));
    for (page, code) in blocks("rust").iter().filter(|(page, _)| !page.ends_with("README.md")) {
        assert!(compiled.contains(&squeezed(code)), "{}:\n{code}", page.display());
    }
}

#[test]
fn its_scenes_trees_and_scripts_are_read() {
    let mut faults = Vec::new();
    for (page, text) in blocks("toml") {
        let is_part_of_a_map = text.starts_with("[map.") || text.starts_with("[[map.");
        let needs_ground = is_part_of_a_map && !text.starts_with("[map.air]");
        let ground = "[map]\nwalkable = 'POLYGON ((-99 -99, 99 -99, 99 99, -99 99))'\n";
        let text = if needs_ground { format!("{ground}{text}") } else { text };
        // The files that they name are the reader's own.
        let error = Scene::from_toml_at(&text, &page).err();
        faults.extend(error.filter(|error| error.kind() != ErrorKind::Io));
    }
    for (page, text) in blocks("xml") {
        let whole = format!("<root><BehaviorTree>{text}</BehaviorTree></root>");
        let text = if text.contains("<root") { &text } else { &whole };
        faults.extend(Behaviour::from_xml_at(text, page).err());
    }
    for (page, text) in blocks("lua") {
        faults.extend(Script::from_text(page.display().to_string(), &text).err());
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let kept = heading
            .replace(|letter: char| !letter.is_alphanumeric() && !" -_".contains(letter), "");
        kept.trim().to_lowercase().replace(' ', "-")
    };
    for (page, text) in pages() {
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.starts_with("http")) {
            let (name, heading) = link.split_once('#').unwrap_or((link, ""));
            let file = if name.is_empty() { page.clone() } else { page.with_file_name(name) };
            let has_heading = || {
                let text = fs::read_to_string(&file).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(
                file.exists() && (heading.is_empty() || has_heading()),
                "{}: {link}",
                page.display()
            );
        }
    }
}
