//! Reading and writing `.graph` files.

use std::fs;

use throng::Script;
use throng_graphs::{Graph, Literal};
use throng_viewer::script_editor::STARTER;

use crate::support::{FACTORIAL, example, graph, simulate, step};

fn rewritten(text: &str) -> String {
    text.parse::<Graph>().unwrap().to_string()
}

#[test]
fn the_starter_and_the_example_are_as_the_editor_writes_them() {
    let club = fs::read_to_string(example("club.graph")).unwrap().replace("\r\n", "\n");
    assert_eq!(rewritten(&club), club);
    assert_eq!(rewritten(STARTER), STARTER.replace("\r\n", "\n"));
    assert_eq!(step(&mut simulate(STARTER)), ["Hello"]);
}

#[test]
fn the_order_of_blocks_and_inputs_makes_no_difference() {
    let one = "throng-graph 1\nnode b\nis add\nb = 2\na = 1\nnode A\nis on_step\nvariable c\nis local text";
    let other = "throng-graph 1\nvariable c\nis local text\nnode A\nat 0 0\nis on_step\nnode b\na=1.0\nb=2e0\nis  add";
    assert_eq!(rewritten(one), rewritten(other));
    assert!(
        rewritten(one)
            .contains("[b]\nnode b\n  at 0 0\n  is add\n  a = 1\n  b = 2\n\n[c]\nvariable c\n")
    );
}

#[test]
fn comments_stay_with_what_they_are_about() {
    let text = "# licence\nthrong-graph 1\n# purpose\n\n# why z\nnode z # too\n  is print\n  # who reads it\n  \
                text = \"#1\" # short\n  # last\n\n# why a\nnode a\n  is on_step\n[z]\n# the end\n";
    let written = rewritten(text);
    assert!(
        written.starts_with("throng-graph 1\n# licence\n# purpose\n\n[a]\n# why a\nnode a\n"),
        "{written}"
    );
    let last = "# why z\n# too\nnode z\n  at 0 0\n  is print\n  # who reads it\n  # short\n  text = \"#1\"\n  # last\n\n# the end\n";
    assert!(written.ends_with(last), "{written}");
    assert_eq!(rewritten(&written), written);

    let mut edited: Graph = text.parse().unwrap();
    edited.nodes.get_mut("z").unwrap().literals.clear();
    assert!(edited.to_string().contains("  is print\n  # who reads it\n  # short\n  # last\n"));
}

#[test]
fn any_literal_reads_back_as_it_was_and_reaches_lua_unchanged() {
    let mut random = fastrand::Rng::with_seed(1);
    let pieces = [
        "\"",
        "\\",
        "\n",
        "\r",
        "\t",
        "\0",
        "#",
        "$text",
        "@a",
        "]]",
        "--",
        "`{1}`",
        "^",
        "é",
        "😀",
        " ",
        "7",
        "\u{2028}",
        "\") print(\"out",
        "\n<<<<<<< ",
        " end ",
    ];
    let texts: Vec<String> =
        (0..200).map(|_| (0..6).map(|_| pieces[random.usize(..pieces.len())]).collect()).collect();
    let numbers =
        (0..200).map(|_| f64::from_bits(random.u64(..))).filter(|number| number.is_finite());
    let literals: Vec<Literal> =
        texts.into_iter().map(Literal::Text).chain(numbers.map(Literal::Number)).collect();
    let chain: String =
        (0..literals.len()).map(|n| format!("n{}: print; run <- n{n}.then\n", n + 1)).collect();
    let mut script: Graph = graph(&format!("n0: on_start\n{chain}")).parse().unwrap();
    for (n, literal) in literals.iter().enumerate() {
        script
            .nodes
            .get_mut(&format!("n{}", n + 1))
            .unwrap()
            .literals
            .insert("text".into(), literal.clone());
    }
    let printed = step(&mut simulate(&script.to_string()));
    assert_eq!(printed.len(), literals.len());
    for (printed, literal) in printed.iter().zip(&literals) {
        match literal {
            Literal::Number(number) => assert_eq!(printed.parse(), Ok(*number)),
            _ => assert_eq!(Literal::Text(printed.clone()), *literal),
        }
    }
}

#[test]
fn names_may_be_foreign_or_words_of_lua() {
    let text = graph(
        "variable größe; is local number; initial = 2
         variable end; is local number; initial = 3
         function if-not; input at: number; input function: number; output 和: number
         go: on_start
         a: get größe
         b: get end
         nil: call if-not; run <- go.then; at <- a.value; function <- b.value
         say: print; run <- nil.then; text <- nil.和
         f: function if-not
         sum: add; a <- f.at; b <- f.function
         r: return if-not; run <- f.then; 和 <- sum.result",
    );
    assert_eq!(step(&mut simulate(&rewritten(&text))), ["5"]);
}

#[test]
fn files_from_other_editors_load_alike() {
    let (folder, text) = (tempfile::tempdir().unwrap(), rewritten(&graph(FACTORIAL)));
    let wide = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace(' ', "\t"),
        format!("\u{feff}{}", text.trim_end()),
    ];
    for bytes in forms.map(String::into_bytes).into_iter().chain([wide]) {
        let path = folder.path().join("Other.GRAPH");
        fs::write(&path, bytes).unwrap();
        assert_eq!(rewritten(Script::load(&path).unwrap().text()), text);
    }
}

#[test]
fn damaged_files_are_refused_on_one_of_their_lines_or_else_load() {
    let (club, mut random) =
        (fs::read_to_string(example("club.graph")).unwrap(), fastrand::Rng::with_seed(2));
    let (words, mut loaded): (Vec<&str>, _) = (club.split_inclusive([' ', '\n', '.']).collect(), 0);
    for _ in 0..150 {
        let mut damaged = words.clone();
        damaged[random.usize(..words.len())] =
            if random.bool() { words[random.usize(..words.len())] } else { "" };
        let text = damaged.concat();
        if let Ok(read) = text.parse::<Graph>() {
            assert_eq!(rewritten(&read.to_string()), read.to_string());
        }
        match Script::from_text("club.graph", &text) {
            Ok(_) => loaded += 1,
            Err(error) => {
                assert!(error.line().is_some_and(|line| line <= text.lines().count()), "{error}")
            }
        }
    }
    assert!((15..135).contains(&loaded), "{loaded}");
}
