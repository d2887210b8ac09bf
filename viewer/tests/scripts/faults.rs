//! Each thing that can be wrong with a file is named, with its line.

use throng::Script;

use crate::support::{graph, line_of};

#[track_caller]
fn assert_refused(text: &str, line: &str, cause: &str) {
    let error = Script::from_text("bad.graph", text).expect_err(cause).to_string();
    let place = format!("bad.graph:{}: ", line_of(text, line));
    assert!(error.starts_with(&place) && error.contains(cause), "{error}\nis not {place}{cause}");
}

#[test]
fn what_cannot_be_read() {
    assert_refused("print(1)", "print(1)", "this is no visual script");
    assert_refused(
        "throng-graph 2",
        "throng-graph 2",
        "of version 2, and this Throng reads up to 1",
    );
    assert_eq!(Script::from_text("empty.graph", "").unwrap_err().line(), Some(1));
    for (blocks, line, cause) in [
        ("nod a", "nod a", "expected `node`"),
        ("node a; at 1 2", "node a", "lacks a line such as `is branch`"),
        ("node a; at 1 1e9; is add", "at 1 1e9", "within a million"),
        ("node a\"b; is add", "node a\"b", "is no name"),
        ("a: add; is less", "is less", "two lines of `is`"),
        ("a: add; b = 1; b = 2", "b = 2", "two values"),
        ("a: add; b = 1,5", "b = 1,5", "is no value"),
        ("a: add; b = inf", "b = inf", "is no value"),
        ("a: add; b <- c", "b <- c", "expected `NODE.OUTPUT`"),
        ("a: print; text = \"open", "text = \"open", "no closing quote"),
        (r#"a: print; text = "C:\dir""#, r#"text = "C:\dir""#, "unknown escape"),
        ("a: add\nnode  a; is less", "node  a", "is on line 2 already"),
        ("variable v; is scene float", "is scene float", "unknown type `float`"),
        ("message m; output x: number", "output x: number", "argument level: number"),
    ] {
        assert_refused(&graph(blocks), line, cause);
    }
}

#[test]
fn what_does_not_fit() {
    for (blocks, line, cause) in [
        ("a: brunch", "node a", "unknown type of node `brunch`; did you mean `branch`?"),
        (
            "a: get scor\nvariable score; is scene number",
            "node a",
            "unknown variable `scor`; did you mean `score`?",
        ),
        ("a: call Nothing", "node a", "unknown function `Nothing`"),
        ("a: add; c = 1", "c = 1", "unknown input `c`"),
        ("a: add; b = true", "b = true", "`b` takes a number, but is set to a truth"),
        ("a: add; b <- gone.result", "b <- gone.result", "the node `gone`, which is missing"),
        ("a: add; b <- c.reslt\nc: add", "b <- c.reslt", "did you mean `result`?"),
        ("a: add; b <- c.result\nc: less", "b <- c.result", "`b` takes a number, but gets a truth"),
        ("a: add; b <- c.tick; b <- c.time\nc: clock", "b <- c.time", "two wires"),
        (
            "go: on_step\na: print; run <- go.then\nb: stop; run <-  go.then",
            "run <-  go.then",
            "use a Sequence",
        ),
        ("a: add; b <- c.result\nc: add; a <- a.result", "node a", "data wires form a cycle"),
        (
            "a: print; run <- b.then\nb: print; run <- a.then",
            "run <- b.then",
            "execution wires form a cycle",
        ),
        ("variable v; is scene agents", "variable v", "only a local one"),
        (
            "variable v; is local number; initial = true",
            "variable v",
            "its initial value is a truth",
        ),
        ("function F", "function F", "has nowhere to begin"),
        ("function F\na: function F\nb: function F", "node b", "has such a node already"),
        ("message m; argument sender: agent", "argument sender: agent", "reserved"),
        ("message m; argument x: truth", "argument x: truth", "cannot take a truth"),
        ("instant L\na: leaf_tick L\nb: leaf_halt L", "node b", "is instant"),
        ("instant Sequence\na: leaf_tick Sequence", "instant Sequence", "is a standard node"),
    ] {
        assert_refused(&graph(blocks), line, cause);
    }
}

#[test]
fn what_cannot_run_where_it_is() {
    let common = "go: on_step\ninstant L\nleaf: leaf_tick L\nfunction F\nf: function F\n";
    for (blocks, line, cause) in [
        (
            "a: spawn; run <- leaf.then",
            "node a",
            "only a handler can do that, but \"Leaf L: tick\" leads here",
        ),
        ("a: call F; run <- leaf.then\nb: set_open; run <- f.then", "node b", "only a handler"),
        ("a: is_open\nb: print; run <- leaf.then; text <- a.open", "node a", "only a handler"),
        ("variable v; is scene number\na: set v; run <- leaf.then", "node a", "only a handler"),
        ("a: fail; run <- go.then", "node a", "it belongs in a leaf"),
        ("a: return F; run <- go.then", "node a", "it belongs in the function `F`"),
        ("a: stop; run <- go.then", "node a", "`agent` needs a wire"),
        ("a: break; run <- go.then", "node a", "not in the body of a loop"),
        (
            "a: count_loop; run <- go.then\nb: break; run <- a.body; run <- a.done",
            "node b",
            "not in the body of a loop",
        ),
        (
            "a: count_loop; run <- go.then\nb: print; run <- a.done; text <- a.index",
            "text <- a.index",
            "outside that loop's body",
        ),
        ("a: print; run <- f.then; text <- go.tick", "text <- go.tick", "not sure to have run"),
        (
            "a: branch; run <- go.then\nb: random; run <- a.true\nc: print; run <- b.then; run <- a.false; text <- b.result",
            "text <- b.result",
            "not sure to have run",
        ),
    ] {
        assert_refused(&graph(&format!("{common}{blocks}")), line, cause);
    }
}

#[test]
fn what_is_too_large() {
    let many: String = (0..10_001).map(|n| format!("n{n}: add\n")).collect();
    assert_refused(&graph(&many), "throng-graph 1", "10000 nodes at most");
    let pair = |n| {
        format!(
            "s{}: add; a <- s{n}.result\np{0}: print; run <- p{n}.then; text <- s320.result\n",
            n + 1
        )
    };
    let text = graph(&format!("s0: add\np0: on_step\n{}", (0..320).map(pair).collect::<String>()));
    let error = Script::from_text("bad.graph", &text).unwrap_err().to_string();
    assert!(error.contains("keep its result in a variable"), "{error}");
}
