//! `jev_recall`: an original by handle and line range, or a search of all that was set aside.

use crate::archive::{Archive, Original};
use crate::text::{head, one_line};
use bursar_protocol::surface::RECALL_TOOL;
use serde_json::Value;

/// Under what the hosts cut a tool's output to.
const PAGE_BYTES: usize = 40_000;
const PAGE_LINES: usize = 1500;
const HITS_PER_PAGE: usize = 10;
const LINES_PER_HIT: usize = 5;

/// The text for the model; an error says how to ask instead.
pub fn answer(archive: &dyn Archive, input: &Value) -> Result<String, String> {
    // Models send null, an empty string or a number for a field as they please.
    let field = |name: &str| match &input[name] {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        other => other.to_string(),
    };
    let page = field("page").parse().unwrap_or(1usize).max(1);
    let (given, query) = (field("handle").to_lowercase(), field("query"));
    // A whole marker may be passed as the handle.
    let mut words =
        given.rsplit(RECALL_TOOL).next().unwrap_or("").split([' ', '[', ']', ':']).filter(|w| !w.is_empty());
    match words.next() {
        Some(handle) => {
            let range = Some(field("lines")).filter(|lines| !lines.is_empty()).or(words.next().map(String::from));
            let original = archive.get(handle).map_err(|error| format!("The archive cannot be read: {error}"))?;
            let unknown =
                || format!("Nothing was set aside as `{}`. Try `query`, or run the tool again.", one_line(handle, 40));
            paged(lines(&original.ok_or_else(unknown)?.text, range.as_deref().unwrap_or(""))?, page)
        }
        None if query.is_empty() => Err("Give the `handle` from a marker, or a `query`.".into()),
        None => search(archive, &query, page),
    }
}

/// The lines of `text` in a range such as `40-120`, `40-` or `40`; all of them for an empty one.
pub fn lines<'t>(text: &'t str, range: &str) -> Result<&'t str, String> {
    let numbers = range.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse::<usize>().ok());
    let (first, last) = match numbers.collect::<Vec<_>>()[..] {
        [] => return Ok(text),
        [first] if range.ends_with('-') => (first.max(1), usize::MAX),
        [line] => (line.max(1), line.max(1)),
        [first, .., last] => (first.max(1), last),
    };
    let offset = |line: usize| text.split_inclusive('\n').take(line).map(str::len).sum::<usize>();
    let found = text.get(offset(first - 1)..offset(last)).filter(|found| !found.is_empty());
    found.ok_or_else(|| format!("There are no lines {}: it has lines 1-{}.", one_line(range, 40), text.lines().count()))
}

/// What fits one page comes back exactly as it was, with nothing added.
fn paged(mut text: &str, page: usize) -> Result<String, String> {
    let mut pages = Vec::new();
    while !text.is_empty() {
        let most = head(text, PAGE_BYTES);
        let whole_lines =
            if most.len() == text.len() { most } else { &most[..most.rfind('\n').map_or(most.len(), |at| at + 1)] };
        let (this, rest) = text.split_at(whole_lines.split_inclusive('\n').take(PAGE_LINES).map(str::len).sum());
        pages.push(this);
        text = rest;
    }
    match (pages.get(page - 1), pages.len()) {
        (None, count) => Err(format!("There is no page {page}: it has {count}.")),
        (Some(only), 1) => Ok(only.to_string()),
        (Some(this), count) => Ok(format!("{this}\n[page {page} of {count}]")),
    }
}

fn search(archive: &dyn Archive, query: &str, page: usize) -> Result<String, String> {
    let words: Vec<String> = query.to_lowercase().split_whitespace().map(String::from).collect();
    let found = archive.search(&words, (page - 1).saturating_mul(HITS_PER_PAGE), HITS_PER_PAGE + 1);
    let found = found.map_err(|error| format!("The archive cannot be read: {error}"))?;
    let mut hits: Vec<String> = found.iter().take(HITS_PER_PAGE).map(|original| hit(original, &words)).collect();
    if found.len() > HITS_PER_PAGE {
        hits.push(format!("[more on page {}]", page + 1));
    }
    Ok(if hits.is_empty() { "Nothing that was set aside holds all of those words.".into() } else { hits.join("\n\n") })
}

/// An original's handle and title, and the lines that hold most of the lower-case `words`.
pub fn hit(original: &Original, words: &[String]) -> String {
    let mut scored = Vec::new();
    for (at, line) in original.text.lines().enumerate() {
        let lower = line.to_lowercase();
        let places: Vec<usize> = words.iter().filter_map(|word| lower.find(word)).collect();
        if let Some(&first) = places.iter().min() {
            scored.push((std::cmp::Reverse(places.len()), at + 1, &line[head(line, first.saturating_sub(80)).len()..]));
        }
    }
    scored.sort();
    scored.truncate(LINES_PER_HIT);
    scored.sort_by_key(|(_, number, _)| *number);
    let lines: String = scored.iter().map(|(_, number, line)| format!("\n{number}: {}", head(line, 240))).collect();
    format!("{} {} ({} lines){lines}", original.handle, original.title, original.text.lines().count())
}
