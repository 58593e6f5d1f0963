//! What a line of tool output looks like, whatever its language.

use super::features::flag;
use bursar_engine::compact::layout::{Gutter, without_gutter};

/// A line without what the tool put in front of it.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    /// What an edit would quote.
    pub body: &'a str,
    pub indent: usize,
    pub gutter: Gutter,
    /// The first character after the gutter; it tells a diff's sides.
    pub sign: u8,
    pub opening: Opening,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opening {
    Definition,
    Binding,
    Import,
    Comment,
    Heading,
    OpenTask,
    Control,
    Test,
    Path,
    Other,
}

impl<'a> Shape<'a> {
    pub fn of(line: &'a str) -> Shape<'a> {
        let (gutter, rest) = without_gutter(line);
        let indent = rest.bytes().take_while(|byte| matches!(byte, b'+' | b'-' | b' ' | b'\t')).count();
        let tabs = rest.bytes().take(indent).filter(|byte| *byte == b'\t').count();
        let body = rest[indent..].trim_ascii_end();
        let opening = opening(body);
        let body = if opening == Opening::Path { body.trim_end_matches(':') } else { body };
        Shape { body, indent: indent + 3 * tabs, gutter, sign: rest.bytes().next().unwrap_or(0), opening }
    }

    pub fn features(&self) -> [f32; 22] {
        let (body, opens) = (self.body.as_bytes(), |opening| flag(self.opening == opening));
        let [mut spaces, mut digits, mut quotes, mut ticks] = [0u8; 4];
        let start = &body[..body.len().min(u8::MAX.into())];
        for byte in start {
            spaces += u8::from(*byte == b' ');
            digits += u8::from(byte.is_ascii_digit());
            quotes |= u8::from(*byte == b'"');
            ticks |= u8::from(*byte == b'`');
        }
        let share = |count: u8| f32::from(count) / (start.len() + 1) as f32;
        let ends = |with: &[u8]| flag(body.last().is_some_and(|last| with.contains(last)));
        [
            flag(self.gutter == Gutter::Number),
            flag(self.gutter == Gutter::Hit),
            flag(self.sign == b'+'),
            flag(self.sign == b'-'),
            flag(self.indent == 0),
            (self.indent.min(32) as f32).sqrt() / 3.0,
            opens(Opening::Definition),
            opens(Opening::Binding),
            opens(Opening::Import),
            opens(Opening::Comment),
            opens(Opening::Heading),
            opens(Opening::OpenTask),
            opens(Opening::Control),
            opens(Opening::Test),
            opens(Opening::Path),
            ends(b"{:("),
            ends(b","),
            ends(b";)"),
            5.0 * share(spaces),
            5.0 * share(digits),
            quotes.into(),
            ticks.into(),
        ]
    }
}

fn opening(body: &str) -> Opening {
    let (word, rest) = body.split_at(body.bytes().take_while(u8::is_ascii_alphabetic).count());
    match (word, rest.as_bytes()) {
        ("", [b'[', b' ', b']', ..]) => Opening::OpenTask,
        ("", [b'#', b'#', ..]) => Opening::Heading,
        ("", [b'/', b'/' | b'*', ..] | [b'*' | b'#', b' ', ..] | [b'"', b'"', b'"', ..]) => Opening::Comment,
        (
            "fn" | "func" | "function" | "def" | "class" | "struct" | "enum" | "trait" | "impl" | "interface" | "type"
            | "pub" | "export" | "async" | "public" | "private" | "protected" | "static",
            [b' ' | b'(' | b'<', ..],
        ) => Opening::Definition,
        ("const" | "let" | "var" | "val" | "final", [b' ', ..]) => Opening::Binding,
        ("import" | "from" | "use" | "using" | "package" | "require" | "mod", [b' ', ..]) => Opening::Import,
        ("if" | "for" | "while" | "return" | "else" | "match" | "switch" | "case" | "try" | "raise" | "throw", _) => {
            Opening::Control
        }
        ("it" | "test" | "describe" | "expect", [b'(', ..]) | ("assert", _) | ("t" | "require", [b'.', ..]) => {
            Opening::Test
        }
        _ if !body.contains(' ') && body.contains('/') && !body.contains(['"', '<', '(']) => Opening::Path,
        _ => Opening::Other,
    }
}
