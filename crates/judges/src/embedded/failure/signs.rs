//! Whether output shows a failure, whatever the exit code says.

use super::excerpt::{Excerpt, is_quotation};
use memchr::memmem::FinderRev;
use std::sync::LazyLock;

const CLOSING_BYTES: usize = 1200;

/// How surely output shows a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    Nothing,
    Hint,
    Crash,
    Verdict,
}

/// Each pattern with its sign; one of success has `Sign::Nothing`.
static PATTERNS: LazyLock<Vec<(Sign, String)>> = LazyLock::new(|| {
    let (mut patterns, mut sign) = (Vec::new(), Sign::Nothing);
    for line in include_str!("signs.txt").lines().filter(|line| !line.is_empty() && !line.starts_with("# ")) {
        match line {
            "[verdict]" => sign = Sign::Verdict,
            "[crash]" => sign = Sign::Crash,
            "[hint]" => sign = Sign::Hint,
            "[success]" => sign = Sign::Nothing,
            _ => {
                let pattern = line.replace(['^', '$'], "\n").replace('␣', " ").replace('⇥', "\t");
                patterns.extend(pattern.strip_prefix('~').map(|rest| (sign, format!("\n {rest}"))));
                patterns.push((sign, pattern.replace('~', "\n")));
            }
        }
    }
    patterns
});

pub fn strongest(excerpt: &Excerpt) -> Sign {
    let shapes = shapes(excerpt);
    let last = |sign: Sign| {
        let patterns = PATTERNS.iter().filter(|(of, pattern)| *of == sign && shapes.contains(pattern.as_str()));
        patterns.filter_map(|(_, pattern)| FinderRev::new(pattern).rfind(&shapes)).max()
    };
    if last(Sign::Verdict).is_some() {
        return Sign::Verdict;
    }
    let success = last(Sign::Nothing);
    // A program that goes on at length after an error has got over it.
    let recovered = success.max(shapes.len().checked_sub(CLOSING_BYTES));
    [Sign::Crash, Sign::Hint].into_iter().find(|&sign| last(sign) > recovered).unwrap_or(Sign::Nothing)
}

/// The tool's own lines in the form of the patterns: one space of indentation at most, and numbers as `0` or `%`.
fn shapes(excerpt: &Excerpt) -> String {
    let mut shapes = String::from("\n");
    for line in excerpt.lines.iter().filter(|line| !is_quotation(line) && !is_code(line)) {
        let mut rest = line.trim_start();
        if rest.len() < line.len() {
            shapes.push(' ');
        }
        while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
            let end = start + rest[start..].bytes().take_while(u8::is_ascii_digit).count();
            shapes.push_str(&rest[..start]);
            shapes.push(if rest[start..end].bytes().all(|digit| digit == b'0') { '0' } else { '%' });
            rest = &rest[end..];
        }
        shapes.push_str(rest);
        shapes.push('\n');
    }
    shapes
}

/// Source code and data speak of errors without being one.
fn is_code(line: &str) -> bool {
    let text = line.trim_start();
    let starts = [
        "//", "* ", "/*", "\"", "{\"", "[{", "raise ", "throw ", "return ", "except ", "class ", "assert", "print",
        "echo ", "if ",
    ];
    starts.iter().any(|start| text.starts_with(start))
        || text.len() < line.len()
            && text.ends_with([';', ',', '{', ')', '"'])
            && text.contains(['"', '`', ';', '='])
            && !text.starts_with("at ")
}
