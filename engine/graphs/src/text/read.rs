//! Reading a file. The reader refuses only what a [`Graph`] could not hold; the compiler finds the
//! other errors.

use std::mem::take;
use std::str::FromStr;

use throng_io::excerpt;

use super::{AT, END, INITIAL, IS, MAGIC, VERSION};
use crate::model::{MAX_COORDINATE, check_name};
use crate::{
    Graph, Literal, Margin, Node, Parameter, PinType, Problem, Role, Scope, Signature, Variable,
    Wire,
};

impl FromStr for Graph {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let lines = || (1..).zip(text.split(['\n', '\r']));
        let is_marker = |line: &str| {
            ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(|sign| line.starts_with(sign))
        };
        if let Some((number, _)) = lines().find(|(_, line)| is_marker(line)) {
            let cause = "a merge has left a conflict here; keep the lines that you want, and remove its markers";
            return Err(Problem::at(number, cause));
        }
        let mut reader = Reader::default();
        lines().try_for_each(|(number, line)| reader.read_line(number, line))?;
        reader.close()?;
        if !reader.has_version {
            return Err(Problem::at(1, no_version()));
        }
        Ok(Self { footer_comments: reader.comments, ..reader.graph })
    }
}

fn no_version() -> String {
    format!("this is no visual script, which begins with `{MAGIC} {VERSION}`")
}

#[derive(Default)]
struct Reader {
    graph: Graph,
    has_version: bool,
    /// Whether a block or a letter of the index has been read.
    has_content: bool,
    block: Option<Block>,
    /// The comments that await the line that they are about.
    comments: Vec<String>,
    /// How many of those comments are indented, and so belong to the open block.
    indented: usize,
}

struct Block {
    name: String,
    margin: Margin,
    content: Content,
}

enum Content {
    Node(Node),
    Variable(Option<(Scope, PinType)>, Option<Literal>),
    Signature(Role, Signature),
}

impl Reader {
    fn read_line(&mut self, number: usize, line: &str) -> Result<(), Problem> {
        let (code, comment) = split_comment(line);
        let words: Vec<&str> = code.split_whitespace().collect();
        let fault = |cause| Problem::at(number, cause);
        let content = match words[..] {
            [keyword, _] if !code.contains(['=', '<']) => Content::begun_by(keyword),
            _ => None,
        };
        let is_index = code.len() == 3 && code.starts_with('[') && code.ends_with(']');
        if content.is_some() || is_index {
            self.close()?;
        }
        self.comments.extend(comment.map(str::to_owned));
        if code.is_empty() && comment.is_some() {
            let is_within = line.starts_with(char::is_whitespace) && self.block.is_some();
            self.indented += usize::from(is_within && self.indented + 1 == self.comments.len());
        } else if code.is_empty() || is_index {
            if !self.has_content {
                self.graph.header_comments.append(&mut self.comments);
            }
            self.has_content |= is_index;
        } else if !self.has_version {
            check_version(&words).map_err(fault)?;
            self.graph.header_comments.append(&mut self.comments);
            self.has_version = true;
        } else if let Some(content) = content {
            let name = check_name(words[1]).map_err(fault)?.to_owned();
            let margin =
                Margin { comments: take(&mut self.comments), line: number, ..Margin::default() };
            (self.block, self.has_content) = (Some(Block { name, margin, content }), true);
        } else {
            let block = self.block.as_mut().ok_or_else(|| {
                fault(unexpected(
                    code,
                    "`node`, `variable`, `function`, `action`, `instant` or `message`, and a name",
                ))
            })?;
            let key = block.content.read_line(code, &words).map_err(fault)?;
            if block.margin.lines.insert(key.clone(), number).is_some() && key.starts_with(' ') {
                return Err(fault(format!(
                    "`{}` has two lines of `{}`; remove one",
                    block.name,
                    key.trim()
                )));
            }
            block
                .margin
                .inner
                .extend(self.comments.drain(..).map(|comment| (key.clone(), comment)));
            self.indented = 0;
        }
        Ok(())
    }

    fn close(&mut self) -> Result<(), Problem> {
        let Some(Block { name, mut margin, content }) = self.block.take() else { return Ok(()) };
        let last = self.comments.drain(..take(&mut self.indented));
        margin.inner.extend(last.map(|comment| (END.to_owned(), comment)));
        let (line, graph, key) = (margin.line, &mut self.graph, name.clone());
        let lacks =
            |example| Err(Problem::at(line, format!("`{name}` lacks a line such as `{example}`")));
        let earlier = match content {
            Content::Node(node) if node.kind.is_empty() => return lacks("is branch"),
            Content::Node(node) => {
                graph.nodes.insert(key, Node { margin, ..node }).map(|old| old.margin)
            }
            Content::Variable(None, _) => return lacks("is scene number"),
            Content::Variable(Some((scope, kind)), initial) => graph
                .variables
                .insert(key, Variable { scope, kind, initial, margin })
                .map(|old| old.margin),
            Content::Signature(role, signature) => graph
                .signatures
                .insert((role, key), Signature { margin, ..signature })
                .map(|old| old.margin),
        };
        earlier.map_or(Ok(()), |earlier| {
            Err(Problem::at(
                line,
                format!("`{name}` is on line {} already; rename or remove one", earlier.line),
            ))
        })
    }
}

impl Content {
    fn begun_by(keyword: &str) -> Option<Self> {
        let signature = |role| {
            Self::Signature(
                role,
                Signature { is_instant: keyword == "instant", ..Signature::default() },
            )
        };
        Some(match keyword {
            "node" => Self::Node(Node::default()),
            "variable" => Self::Variable(None, None),
            "function" => signature(Role::Function),
            "action" | "instant" => signature(Role::Leaf),
            "message" => signature(Role::Message),
            _ => return None,
        })
    }

    /// Reads a line of the block, and returns the line's key.
    fn read_line(&mut self, code: &str, words: &[&str]) -> Result<String, String> {
        match self {
            Self::Node(node) => node_line(node, code, words),
            Self::Variable(form, initial) => match (code.split_once('='), words) {
                (Some((key, value)), _) if key.trim() == "initial" => {
                    *initial = Some(value.trim().parse()?);
                    Ok(INITIAL.to_owned())
                }
                (_, &["is", scope, kind]) => {
                    let known = Scope::ALL.into_iter().find(|known| known.name() == scope);
                    let scope =
                        known.ok_or_else(|| unexpected(scope, "`local`, `scene` or `agent`"))?;
                    *form = Some((scope, kind.parse()?));
                    Ok(IS.to_owned())
                }
                _ => Err(unexpected(code, "a line such as `is scene number` or `initial = 1`")),
            },
            Self::Signature(role, signature) => {
                let is_message = *role == Role::Message;
                let example = if is_message { "argument" } else { "input" };
                let fault =
                    || unexpected(code, &format!("a line such as `{example} level: number`"));
                let (left, kind) = code.split_once(':').ok_or_else(fault)?;
                let (list, name) = match left.split_whitespace().collect::<Vec<_>>()[..] {
                    [side, name] if side == example => (&mut signature.inputs, name),
                    ["output", name] if !is_message => (&mut signature.outputs, name),
                    _ => return Err(fault()),
                };
                list.push(Parameter {
                    name: check_name(name)?.to_owned(),
                    kind: kind.trim().parse()?,
                });
                Ok(name.to_owned())
            }
        }
    }
}

fn node_line(node: &mut Node, code: &str, words: &[&str]) -> Result<String, String> {
    let name = |text: &str| check_name(text.trim()).map(str::to_owned);
    if let Some((input, value)) = code.split_once('=') {
        let input = name(input)?;
        return match node.literals.insert(input.clone(), value.trim().parse()?) {
            Some(_) => Err(format!("`{input}` has two values; remove one")),
            None => Ok(input),
        };
    }
    if let Some((input, source)) = code.split_once("<-") {
        let (from, output) =
            source.split_once('.').ok_or_else(|| unexpected(source.trim(), "`NODE.OUTPUT`"))?;
        node.wires.insert(Wire { input: name(input)?, from: name(from)?, output: name(output)? });
        return name(input);
    }
    match *words {
        ["at", x, y] => {
            let coordinate = |word: &str| {
                let number =
                    word.parse().ok().filter(|number: &f64| number.abs() <= MAX_COORDINATE.into());
                number
                    .map(|number| number.round() as i32)
                    .ok_or_else(|| unexpected(word, "a number within a million of 0"))
            };
            node.at = [coordinate(x)?, coordinate(y)?];
            Ok(AT.to_owned())
        }
        ["is", _, ..] => {
            words.iter().try_for_each(|word| check_name(word).map(drop))?;
            node.kind = words[1..].join(" ");
            Ok(IS.to_owned())
        }
        _ => Err(unexpected(
            code,
            "`at X Y`, `is TYPE`, `INPUT = VALUE`, `INPUT <- NODE.OUTPUT` or a new block",
        )),
    }
}

fn check_version(words: &[&str]) -> Result<(), String> {
    let &[MAGIC, version] = words else { return Err(no_version()) };
    match version.parse::<u32>() {
        Ok(1..=VERSION) => Ok(()),
        Ok(later @ 1..) => Err(format!(
            "the file is of version {later}, and this Throng reads up to {VERSION}; use a newer one"
        )),
        _ => Err(no_version()),
    }
}

fn unexpected(found: &str, wanted: &str) -> String {
    format!("expected {wanted}, but found `{}`", excerpt(found))
}

/// Splits a line at the first `#` outside quotes, into the code and the comment.
fn split_comment(line: &str) -> (&str, Option<&str>) {
    let (mut is_quoted, mut is_escaped) = (false, false);
    for (index, letter) in line.char_indices() {
        match letter {
            _ if take(&mut is_escaped) => {}
            '\\' => is_escaped = is_quoted,
            '"' => is_quoted = !is_quoted,
            '#' if !is_quoted => return (line[..index].trim(), Some(line[index + 1..].trim_end())),
            _ => {}
        }
    }
    (line.trim(), None)
}
