//! The part of a tool's output that the judge reads.

use crate::embedded::lexicon::keep_ends;
use bursar_engine::text::{head, tail};

/// Tools put the first error at the start and their summary at the end.
const HEAD_BYTES: usize = 3000;
const TAIL_BYTES: usize = 8000;
const MAX_LINES: usize = 400;
const LINE_BYTES: usize = 700;
const MAX_PADDING_BYTES: usize = 1 << 16;

/// Lines that hosts put around a command's own output.
const EXIT_CODE_LINES: [&str; 4] =
    ["Exit code ", "Exit code: ", "Command exited with code ", "Process exited with code "];
const FRAME_LINES: [&str; 8] = [
    "Chunk ID: ",
    "Wall time",
    "Original token count: ",
    "Output:",
    "Command: /",
    "(no output)",
    "<bash_metadata>",
    "</bash_metadata>",
];

pub struct Excerpt {
    /// Without colours, blank lines and the host's frame.
    pub lines: Vec<String>,
    /// The exit code that the host wrote into the text.
    pub exit_code: Option<i64>,
}

impl Excerpt {
    pub fn of(output: &str) -> Excerpt {
        let end = tail(output, MAX_PADDING_BYTES);
        let padding = end.bytes().rev().take_while(|&byte| byte <= b' ').count();
        let output = output[..output.len() - padding].trim_start_matches('\u{feff}');
        let parts = if output.len() > HEAD_BYTES + TAIL_BYTES {
            [head(output, HEAD_BYTES), tail(output, TAIL_BYTES)]
        } else {
            [output, ""]
        };
        let mut lines: Vec<&str> =
            parts.into_iter().flat_map(|part| part.split(['\n', '\r'])).filter(|line| !line.is_empty()).collect();
        keep_ends(&mut lines, MAX_LINES);
        let mut lines: Vec<String> = lines.into_iter().map(plain).filter(|line| !line.is_empty()).collect();
        let (count, mut at, mut exit_code) = (lines.len(), 0, None);
        lines.retain(|line| {
            at += 1;
            if at > 7 && at + 3 <= count {
                return true;
            }
            let code = EXIT_CODE_LINES.iter().find_map(|start| line.strip_prefix(start)?.parse().ok());
            exit_code = exit_code.or(code);
            code.is_none() && !FRAME_LINES.iter().any(|start| line.starts_with(start))
        });
        Excerpt { lines, exit_code }
    }
}

/// A line without terminal escapes, padding or a CI runner's time stamp. Of a long one, both ends.
fn plain(line: &str) -> String {
    let mut pieces = line.split('\x1b');
    let mut text = pieces.next().unwrap_or("").to_owned();
    text.extend(pieces.map(|piece| piece.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |(_, rest)| rest)));
    let text = text.trim_matches('\0').trim_end();
    let stamped =
        text.split_once("Z ").filter(|(stamp, _)| stamp.len() < 30 && stamp.starts_with("20") && stamp.contains('T'));
    let text = stamped.map_or(text, |(_, rest)| rest);
    if text.len() > LINE_BYTES {
        format!("{} {}", head(text, LINE_BYTES / 2), tail(text, LINE_BYTES / 2))
    } else {
        text.to_owned()
    }
}

/// Whether a line quotes a file: a numbered listing, a code frame, a search hit or a diff.
pub fn is_quotation(line: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let text = line.trim_start_matches([' ', '>']);
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let numbered = after_number.len() < text.len()
        && (after_number.starts_with(['\t', '→', '|'])
            || after_number.trim_start().starts_with(['|', '│'])
            || after_number.starts_with([':', '-']) && !after_number[1..].starts_with(|c: char| c.is_ascii_digit()));
    // A compiler goes on with a column or one space; a search goes on with the line as it is.
    let mut fields = line.splitn(3, ':');
    let search_hit = match (fields.next(), fields.next(), fields.next()) {
        (Some(path), Some(number), Some(rest))
            if !path.contains(' ') && path.contains(['.', '/']) && is_number(number) =>
        {
            rest.starts_with("  ")
                || !rest.is_empty()
                    && !rest.starts_with(|c: char| c == ' ' || c.is_ascii_digit())
                    && !rest.starts_with("in ")
        }
        _ => false,
    };
    let changed =
        line.starts_with('+') || line.starts_with('-') && !line.starts_with("--") && !line.starts_with("-bash");
    numbered || search_hit || changed
}
