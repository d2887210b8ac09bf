//! The types of pins, and the values that a file can spell.

use std::fmt::{self, Write};
use std::str::FromStr;

use throng_io::excerpt;

/// What a wire carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PinType {
    /// Control flow, with no value.
    Execution,
    /// True or false.
    Truth,
    /// A 64-bit float.
    Number,
    /// A point with a height. A height of 0 means none.
    Point,
    /// Any text.
    Text,
    /// One agent, or none.
    Agent,
    /// A list of agents.
    Agents,
    /// An input that turns any single value into text.
    Any,
}

impl PinType {
    /// The types that variables and functions can have.
    pub const DATA: [Self; 6] =
        [Self::Truth, Self::Number, Self::Point, Self::Text, Self::Agent, Self::Agents];

    /// The type's name in a file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Execution => "execution",
            Self::Truth => "truth",
            Self::Number => "number",
            Self::Point => "point",
            Self::Text => "text",
            Self::Agent => "agent",
            Self::Agents => "agents",
            Self::Any => "any",
        }
    }

    /// The type's name in messages, with its article.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Execution => "an execution wire",
            Self::Truth => "a truth",
            Self::Number => "a number",
            Self::Point => "a point",
            Self::Text => "a text",
            Self::Agent => "an agent",
            Self::Agents => "a list of agents",
            Self::Any => "any single value",
        }
    }

    /// Whether an input of this type takes a wire from such an `output`.
    pub fn accepts(self, output: Self) -> bool {
        self == output || self == Self::Any && !matches!(output, Self::Execution | Self::Agents)
    }

    /// The value of a variable of this type until it is set; `None` if the type has no literals.
    pub fn zero(self) -> Option<Literal> {
        match self {
            Self::Truth => Some(Literal::Truth(false)),
            Self::Number => Some(Literal::Number(0.0)),
            Self::Point => Some(Literal::Point([0.0; 3])),
            Self::Text | Self::Any => Some(Literal::Text(String::new())),
            Self::Execution | Self::Agent | Self::Agents => None,
        }
    }

    pub(crate) fn zero_in_lua(self) -> String {
        let other = if self == Self::Agents { "{}" } else { "nil" };
        self.zero().map_or(other.to_owned(), |zero| zero.lua())
    }
}

impl FromStr for PinType {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        Self::DATA.into_iter().find(|kind| kind.name() == word).ok_or_else(|| {
            let choices = Self::DATA.map(Self::name).join(", ");
            format!("unknown type `{}`; the choices are {choices}", excerpt(word))
        })
    }
}

/// The value of an input that has no wire. Its numbers are finite.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// `true` or `false`.
    Truth(bool),
    /// Such as `-1.5`.
    Number(f64),
    /// `(x, y)` or `(x, y, height)`.
    Point([f64; 3]),
    /// In double quotes.
    Text(String),
}

impl Literal {
    /// The literal's type.
    pub fn kind(&self) -> PinType {
        match self {
            Self::Truth(_) => PinType::Truth,
            Self::Number(_) => PinType::Number,
            Self::Point(_) => PinType::Point,
            Self::Text(_) => PinType::Text,
        }
    }

    /// The literal as a Luau expression that needs no brackets, wherever it stands.
    pub(crate) fn lua(&self) -> String {
        match self {
            Self::Number(number) if number.is_sign_negative() => format!("({self})"),
            Self::Truth(_) | Self::Number(_) => self.to_string(),
            Self::Point(point) => format!("vector.create({})", point.map(format_number).join(", ")),
            Self::Text(text) => quote_for_lua(text),
        }
    }
}

/// Quotes `text` as a Luau string. All text from a file must reach the code through this function.
/// Any byte that could end the string or the line, or be taken for a template's placeholder, is
/// escaped as a number.
pub(crate) fn quote_for_lua(text: &str) -> String {
    let mut quoted = String::from('"');
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b" _-+*/=.,:;!?()'`%".contains(&byte) {
            quoted.push(byte.into());
        } else {
            quoted += &format!("\\{byte:03}");
        }
    }
    quoted + "\""
}

/// The shortest form that reads back as the same number.
fn format_number(number: f64) -> String {
    let text = format!("{number:?}");
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}

impl fmt::Display for Literal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Truth(truth) => write!(out, "{truth}"),
            Self::Number(number) => out.write_str(&format_number(*number)),
            Self::Point([x, y, 0.0]) => {
                write!(out, "({}, {})", format_number(*x), format_number(*y))
            }
            Self::Point(point) => write!(out, "({})", point.map(format_number).join(", ")),
            Self::Text(text) => {
                out.write_char('"')?;
                for letter in text.chars() {
                    match letter {
                        '"' | '\\' => write!(out, "\\{letter}")?,
                        '\n' => out.write_str("\\n")?,
                        _ if letter.is_control() => write!(out, "{}", letter.escape_unicode())?,
                        _ => out.write_char(letter)?,
                    }
                }
                out.write_char('"')
            }
        }
    }
}

impl FromStr for Literal {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some(rest) = text.strip_prefix('"') {
            return unquote(rest).map(Self::Text);
        }
        let number =
            |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
        let point = || {
            let parts = text.strip_prefix('(')?.strip_suffix(')')?.split(',');
            match parts.map(number).collect::<Option<Vec<_>>>()?[..] {
                [x, y] => Some([x, y, 0.0]),
                [x, y, height] => Some([x, y, height]),
                _ => None,
            }
        };
        let truth = text.to_ascii_lowercase().parse().ok().map(Self::Truth);
        truth.or(number(text).map(Self::Number)).or_else(|| point().map(Self::Point)).ok_or_else(
            || {
                format!(
                    "`{}` is no value; write one like true, 1.5, (3, 4) or \"text\"",
                    excerpt(text)
                )
            },
        )
    }
}

/// Reads a quoted text. `rest` is what follows the opening quote.
fn unquote(rest: &str) -> Result<String, String> {
    let (mut text, mut letters) = (String::new(), rest.chars());
    while let Some(letter) = letters.next() {
        let plain = match letter {
            '"' if letters.as_str().is_empty() => return Ok(text),
            '"' => {
                return Err(
                    "something follows the text's closing quote; write \\\" for a quote in it"
                        .into(),
                );
            }
            '\\' => match letters.next() {
                Some('n') => Some('\n'),
                Some('t') => Some('\t'),
                Some('u') if letters.next() == Some('{') => {
                    let digits: String =
                        letters.by_ref().take_while(|&digit| digit != '}').collect();
                    u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32)
                }
                other => other.filter(|other| matches!(other, '"' | '\\')),
            },
            _ => Some(letter),
        };
        text.push(
            plain.ok_or(r#"unknown escape in a text; there are \", \\, \n, \t and \u{...}"#)?,
        );
    }
    Err("the text has no closing quote".into())
}
