//! The bytes that an edit changes, and those that it leaves.

use throng::Behaviour;
use throng_viewer::tree_editor::{Fragment, Head, Spot, TreeFile};

const ODD: &str = "<?xml version='1.0'?>
<!-- é -->
<root main_tree_to_execute = 'Main'>
\t<BehaviorTree ID='Main' colour='red'>
\t\t<Sequence >
\t\t\t<!-- first -->
\t\t\t<Action ID='Look' if='a < b && c &gt; d' /> <!-- why -->

\t\t\t<Script
\t\t\t    code=\"a := 1;
\t\t\tb := 2\"/>
\t\t\t<Fallback></Fallback >
\t\t</Sequence >
\t</BehaviorTree>
\t<Layout zoom='2'><![CDATA[ <x> ]]></Layout>
</root>";
const LOOK: usize = 3;
const SCRIPT: usize = 4;
const FALLBACK: usize = 5;

#[track_caller]
fn changes(edited: anyhow::Result<TreeFile>, replacements: &[(&str, &str)]) {
    let expected =
        replacements.iter().fold(ODD.to_owned(), |text, (old, new)| text.replacen(old, new, 1));
    assert_eq!(edited.unwrap().text(), expected);
}

#[test]
fn attributes_and_types_keep_the_style_around_them() {
    let file = TreeFile::parse(ODD).unwrap();
    assert_eq!(file.elements()[LOOK].attribute("if"), Some("a < b && c > d"));
    changes(file.with_attribute(LOOK, "if", Some("a < b && c > d")), &[]);
    changes(
        file.with_attribute(LOOK, "if", Some("'x' > 1")),
        &[("a < b && c &gt; d", "&apos;x&apos; &gt; 1")],
    );
    changes(file.with_attribute(LOOK, "if", None), &[(" if='a < b && c &gt; d'", "")]);
    changes(file.with_attribute(LOOK, "at", Some("1\n2")), &[("d' />", "d' at='1&#10;2' />")]);
    changes(
        file.with_attribute(SCRIPT, "name", Some("x")),
        &[("2\"/>", "2\"\n\t\t\t    name=\"x\"/>")],
    );
    changes(file.with_type(LOOK, &Head::of_type("Stop")), &[("Action ID='Look'", "Stop")]);
    changes(
        file.with_type(LOOK, &Head::of_call("Rest")),
        &[("Action ID='Look'", "SubTree ID='Rest'")],
    );
    changes(file.with_type(2, &Head::of_type("Parallel")), &[("Sequence", "Parallel"); 2]);
}

#[test]
fn nodes_take_their_comments_along_and_values_are_not_indented() {
    let file = TreeFile::parse(ODD).unwrap();
    let look =
        "\t\t\t<!-- first -->\n\t\t\t<Action ID='Look' if='a < b && c &gt; d' /> <!-- why -->\n";
    let inside = format!("<Fallback>\n{}\t\t\t</Fallback >", look.replace("\t<", "\t\t<"));
    changes(
        file.with_moved(LOOK, Spot::Into(FALLBACK)),
        &[(look, ""), ("<Fallback></Fallback >", &inside)],
    );
    changes(file.without(LOOK), &[("<Action ID='Look' if='a < b && c &gt; d' /> ", "")]);
    let wrapped = file.with_wrapped(SCRIPT, &Head::of_type("Inverter")).unwrap();
    changes(wrapped.with_unwrapped(SCRIPT), &[]);
    changes(
        Ok(wrapped),
        &[("<Script\n", "<Inverter>\n\t\t\t\t<Script\n\t"), ("2\"/>", "2\"/>\n\t\t\t</Inverter>")],
    );
    let stop = Head::of_type("Stop").node();
    changes(
        file.with_inserted(Spot::Before(LOOK), &stop),
        &[("<!-- first", "<Stop/>\n\t\t\t<!-- first")],
    );
    changes(file.with_inserted(Spot::After(LOOK), &stop), &[("why -->", "why -->\n\t\t\t<Stop/>")]);
}

#[test]
fn renaming_a_tree_renames_all_that_names_it() {
    let text = r#"<root main_tree_to_execute="Old">
        <BehaviorTree ID="Old"><Stop/></BehaviorTree>
        <BehaviorTree ID="B"><Sequence><SubTree ID="Old"/><Old></Old><SubTreePlus ID="Old"/></Sequence></BehaviorTree>
        <TreeNodesModel><SubTree ID="Old"/></TreeNodesModel></root>"#;
    let file = TreeFile::parse(text).unwrap();
    assert_eq!(
        file.with_tree_renamed(1, "New", |_| false).unwrap().text(),
        text.replace("Old", "New")
    );
    for (name, cause) in [
        ("", "needs a name"),
        ("B", "already"),
        ("two words", "line 3 calls the tree by a bare tag"),
    ] {
        assert!(
            file.with_tree_renamed(1, name, |_| false).unwrap_err().to_string().contains(cause)
        );
    }
}

#[test]
fn what_cannot_be_done_is_refused_with_a_reason() {
    let deep = format!("<root>{}{}</root>", "<a>".repeat(199), "</a>".repeat(199));
    let file = TreeFile::parse(&deep).unwrap();
    for (refusal, cause) in [
        (file.with_wrapped(5, &Head::of_type("Inverter")).err(), "nested more than 200 deep"),
        (file.with_moved(5, Spot::Into(9)).err(), "inside itself"),
        (file.with_unwrapped(199).err(), "no children"),
        (Fragment::parse(ODD).err(), "whole tree"),
        (Fragment::parse("<a/></nodes><nodes>").err(), "not the XML of a node"),
        (TreeFile::parse(&"<a>".repeat(100_000)).err(), "nested more than 200 deep"),
        (TreeFile::parse("<a>\n<b c=1/></a>").err(), "line 2: malformed XML"),
    ] {
        assert!(refusal.unwrap().to_string().contains(cause), "{cause}");
    }
}

#[test]
fn damaged_texts_parse_exactly_when_they_do_for_the_engine() {
    let (mut random, mut sound) = (fastrand::Rng::with_seed(5), 0);
    for _ in 0..2000 {
        let mut letters: Vec<char> = ODD.chars().collect();
        for _ in 0..random.usize(1..3) {
            let at = random.usize(..letters.len());
            let new = random
                .choice("<>/&'\"= \n!é\u{feff}".chars().collect::<Vec<_>>())
                .filter(|_| random.bool());
            letters.splice(at..at + random.usize(..2), new);
        }
        let text = String::from_iter(letters);
        let is_malformed = Behaviour::from_xml(&text)
            .is_err_and(|error| error.to_string().contains("malformed XML"));
        let parsed = TreeFile::parse(&text);
        assert_eq!(parsed.is_err(), is_malformed, "{text}");
        let Ok(file) = parsed else { continue };
        let index = random.usize(..file.elements().len());
        let edited = file
            .with_attribute(index, "x", Some("y"))
            .unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(edited.elements()[index].attribute("x"), Some("y"), "{text}");
        sound += 1;
    }
    assert!(sound > 500);
}
