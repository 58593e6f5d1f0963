//! Tells a person's own words from what they pasted or quoted.

use crate::embedded::lexicon::keep_ends;
use bursar_engine::text::{head, tail};

/// A request stands before or after what is pasted.
const HEAD_BYTES: usize = 4500;
const TAIL_BYTES: usize = 2000;
const MAX_LINES: usize = 240;
const MAX_CLAUSES: usize = 240;
const MAX_QUOTATION_BYTES: usize = 200;
/// What stands for a name, a path or a quotation among the person's words.
const NAME: &str = " xname ";
const QUOTATION: &str = " xquote ";
const DOCUMENT: &str = " doc ";

const CLAUSE_ENDS: [char; 12] = ['\n', ';', ':', '?', '!', '。', '；', '？', '！', '，', '：', '—'];
const JOINERS: [&str; 11] =
    [". ", ", ", " - ", " and then ", " then ", " and also ", " but ", "然后", "并且", "顺便", "另外"];

#[derive(Default)]
pub struct Prose {
    /// The person's own words.
    own: String,
    /// Code, logs, names and quotations.
    pub quoted: String,
    pub pasted_lines: usize,
    pub list_items: usize,
}

impl Prose {
    pub fn of(prompt: &str) -> Prose {
        let prompt = prompt.trim_start_matches('\u{feff}');
        let parts = if prompt.len() > HEAD_BYTES + TAIL_BYTES {
            let (start, end) = (head(prompt, HEAD_BYTES), tail(prompt, TAIL_BYTES));
            [start, end.split_once('\n').map_or(end, |(_, whole_lines)| whole_lines)]
        } else {
            [prompt, ""]
        };
        let mut prose = Prose::default();
        for (part, is_end) in parts.into_iter().zip([false, true]) {
            // The end is read on its own, so an odd fence in it closes a block.
            let mut fenced = is_end && part.lines().filter(|line| is_fence(line)).count() % 2 == 1;
            let mut lines: Vec<&str> = part.lines().filter(|line| !line.trim().is_empty()).collect();
            keep_ends(&mut lines, MAX_LINES);
            for (at, line) in lines.iter().enumerate() {
                fenced ^= is_fence(line);
                let is_between_pasted =
                    at > 0 && is_pasted(lines[at - 1]) && lines.get(at + 1).is_some_and(|next| is_pasted(next));
                if fenced
                    || is_fence(line)
                    || lines.len() > 1 && (is_pasted(line) || is_between_pasted && !is_sentence(line))
                {
                    prose.pasted_lines += 1;
                    prose.quote(line);
                } else {
                    prose.read(line);
                }
            }
        }
        prose
    }

    fn quote(&mut self, text: &str) {
        self.quoted.push_str(text);
        self.quoted.push('\n');
    }

    fn read(&mut self, line: &str) {
        self.list_items += usize::from(is_list_item(line));
        let mut rest = line;
        while let Some(first) = rest.chars().next() {
            let at_word_start = !self.own.ends_with(|c: char| c.is_ascii_alphanumeric());
            let quoted = quotation(rest).or_else(|| name(rest)).filter(|_| at_word_start);
            match quoted {
                Some(text) => {
                    self.quote(&text.replace(['_', '/'], " "));
                    self.own.push_str(stand_in(text));
                }
                None => self.own.push(first),
            }
            rest = &rest[quoted.map_or(first.len_utf8(), str::len)..];
        }
        self.own.push('\n');
    }

    pub fn clauses(&self) -> Vec<&str> {
        let mut clauses: Vec<&str> = self.own.split_inclusive(CLAUSE_ENDS).collect();
        for joiner in JOINERS.into_iter().filter(|joiner| self.own.contains(joiner)) {
            clauses = clauses.into_iter().flat_map(|clause| clause.split(joiner)).collect();
        }
        keep_ends(&mut clauses, MAX_CLAUSES);
        clauses
    }

    pub fn asks(&self) -> bool {
        self.own.contains(['?', '？', '吗'])
    }
}

fn is_fence(line: &str) -> bool {
    line.trim_start().starts_with("```") && line.matches("```").count() == 1
}

fn is_list_item(line: &str) -> bool {
    let text = line.trim_start();
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
    text.starts_with("- ")
        || text.starts_with("* ")
        || after_number.len() < text.len() && after_number.starts_with(['.', ')', '、'])
}

fn is_sentence(line: &str) -> bool {
    !line.is_ascii() || line.ends_with(['.', '?', ':']) && line.split(' ').count() > 3
}

/// A line of a log, a trace or source code.
fn is_pasted(line: &str) -> bool {
    let text = line.trim();
    if is_list_item(line)
        || text.chars().filter(|c| ('一'..='鿿').contains(c)).count() > 3 && !text.starts_with(['[', '2'])
    {
        return false;
    }
    let starts = [
        "at ",
        "File \"",
        "Traceback",
        "$ ",
        "> ",
        "❯",
        "[",
        "{",
        "}",
        "//",
        "+",
        "---",
        "===",
        "|",
        "npm ",
        "error",
        "warning:",
        "==",
        "#0",
        "#1",
        "E  ",
    ];
    let levels = ["INFO", "WARN", "DEBUG", "ERROR", "FATAL", "TRACE", "FAIL", "PASS"];
    let is_plain = |byte: &u8| byte.is_ascii_alphabetic() || b" ,.'`*".contains(byte) || !byte.is_ascii();
    line.starts_with(['\t'])
        || line.starts_with("    ")
        || starts.iter().any(|start| text.starts_with(start))
        || text.ends_with(['{', ';'])
        || text.split([' ', ':', '[', ']']).take(6).any(|word| levels.iter().any(|level| word.starts_with(level)))
        || text.bytes().take(4).filter(u8::is_ascii_digit).count() == 4
        || text.bytes().filter(is_plain).count() * 100 < text.len() * 82
}

/// The quotation that `text` starts with.
fn quotation(text: &str) -> Option<&str> {
    let pairs = [('`', '`'), ('"', '"'), ('\'', '\''), ('“', '”'), ('「', '」'), ('‘', '’'), ('《', '》')];
    let (open, close) = pairs.into_iter().find(|(open, _)| text.starts_with(*open))?;
    let inner = head(&text[open.len_utf8()..], MAX_QUOTATION_BYTES).find(close)?;
    Some(&text[..open.len_utf8() + inner + close.len_utf8()])
}

/// The identifier, path or address that `text` starts with.
fn name(text: &str) -> Option<&str> {
    let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"_./\\:-@#".contains(byte)).count();
    let name = text[..length].trim_end_matches(['.', ':', '-']);
    let bytes = name.as_bytes();
    let is_camel = bytes.windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let is_dotted = bytes.windows(3).any(|three| three[1] == b'.' && three[2].is_ascii_alphabetic());
    let is_option = name.starts_with("--") || name.starts_with('.');
    (name.len() > 3
        && (is_camel || is_dotted || is_option || name.contains(['_', '\\']) || name.matches('/').count() > 1))
        .then_some(name)
}

fn stand_in(text: &str) -> &'static str {
    match text.trim_matches('`') {
        name if [".md", ".mdx", ".rst", ".adoc"].iter().any(|extension| name.ends_with(extension)) => DOCUMENT,
        name if name.starts_with(['"', '\'', '“', '「', '‘', '《']) => QUOTATION,
        _ => NAME,
    }
}
