//! Measuring and picking apart text.

use bursar_protocol::transcript::Event;
use regex::Regex;
use serde_json::Value;
use std::ops::Range;

/// Estimates tokens from character classes, since a flat ratio is far off for symbols and for Chinese.
pub fn estimate_tokens(text: &str) -> u32 {
    /// Tenths of a token. Of a run of letters, only every sixth counts.
    const fn weight(byte: u8, letters_before: u64) -> u64 {
        match byte {
            b'a'..=b'z' | b'A'..=b'Z' if letters_before == 0 => 10,
            b'a'..=b'z' | b'A'..=b'Z' | b' ' | 0x80..=0xBF => 0,
            b'0'..=b'9' | b'\t' | 0xC0..=0xDF => 4,
            0xE0..=0xEF => 8,
            0xF0.. => 15,
            _ => 7,
        }
    }
    /// A state machine that moves by one shift and never branches. For each count of letters before it, a byte has
    /// ten bits: its weight, and below that the place of the next byte's ten bits.
    const STEPS: [u64; 256] = {
        let (mut table, mut at) = ([0; 256], 0);
        while at < 256 * 6 {
            let (byte, letters) = ((at / 6) as u8, at % 6);
            let next = if byte.is_ascii_alphabetic() { (letters + 1) % 6 } else { 0 };
            table[byte as usize] |= (weight(byte, letters) << 6 | (10 * next)) << (10 * letters);
            at += 1;
        }
        table
    };
    let (mut tenths, mut step) = (0, 0);
    for byte in text.bytes() {
        step = STEPS[usize::from(byte)] >> (step & 63);
        tenths += step >> 6 & 15;
    }
    u32::try_from(tenths.div_ceil(10)).unwrap_or(u32::MAX)
}

/// The first `bytes` of `text` at most, ending on a whole character.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..(0..=bytes.min(text.len())).rev().find(|&at| text.is_char_boundary(at)).unwrap_or(0)]
}

/// The last `bytes` of `text` at most, starting on a whole character.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[(text.len().saturating_sub(bytes)..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len())..]
}

/// Somebody's text as one short line that is safe to show in a terminal.
pub fn one_line(text: &str, bytes: usize) -> String {
    let words = head(text, bytes * 4).split(|c: char| c.is_whitespace() || c.is_control()).filter(|w| !w.is_empty());
    let line = words.collect::<Vec<_>>().join(" ");
    if line.len() > bytes { format!("{}…", head(&line, bytes)) } else { line }
}

/// Each line with its closing newline. Quicker than `split_inclusive` on megabytes.
pub fn lines_with_ends(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let line;
        (line, text) = text.split_at(memchr::memchr(b'\n', text.as_bytes()).map_or(text.len(), |at| at + 1));
        (!line.is_empty()).then_some(line)
    })
}

/// Compiles a pattern that is written in the source.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("patterns in the source are valid")
}

/// Every string inside a JSON value, in order.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// What an event's author wrote: its text, or a call's arguments.
pub fn said(event: &Event) -> Vec<&str> {
    match event {
        Event::User(message) => vec![&message.text],
        Event::Assistant(reply) => vec![&reply.text],
        Event::Tool(call) => strings(&call.input),
    }
}

/// The lines of a call's arguments that are long enough to be quotations, as an edit's old text is.
pub fn quoted_lines(input: &Value) -> impl Iterator<Item = &str> {
    let lines = strings(input).into_iter().flat_map(str::lines);
    lines.map(|line| line.trim_start_matches(['+', '-', ' ', '\t']).trim_end()).filter(|line| is_quotable(line))
}

#[inline]
pub fn is_quotable(line: &str) -> bool {
    line.len() >= 20 && (line.is_ascii() || line.chars().nth(19).is_some())
}

/// Identifiers and file names that nobody would guess: five or more characters, with an underscore, a digit,
/// an inner capital or a file extension.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    name_spans(text).map(|span| &text[span])
}

/// Where [`names`] are.
pub fn name_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + bytes[at..].iter().position(|byte| byte.is_ascii_alphabetic() || *byte == b'_')?;
            at = start + bytes[start..].iter().take_while(|byte| in_word(byte)).count();
            if at - start < 5 {
                continue;
            }
            if bytes.get(at) == Some(&b'.') {
                let extension = bytes[at + 1..].iter().take(5).take_while(|byte| byte.is_ascii_lowercase()).count();
                if (1..=4).contains(&extension) && !bytes.get(at + 1 + extension).is_some_and(in_word) {
                    at += 1 + extension;
                }
            }
            let word = &bytes[start..at];
            if !word.iter().all(u8::is_ascii_alphabetic)
                || word.windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
            {
                return Some(start..at);
            }
        }
    })
}
