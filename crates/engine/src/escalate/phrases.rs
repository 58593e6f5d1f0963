//! What a prompt asks of bursar in so many words. Only a clause that begins as an order counts, so that a negation,
//! a question or a description sets nothing off.

use super::tiers::Tiers;
use crate::text::{head, tail};
use bursar_protocol::config::TierName;
use bursar_protocol::surface::PARALLEL_TOOL;

const COURTESIES: [&str; 12] =
    ["please", "now", "then", "and", "but", "ok", "okay", "just", "let's", "lets", "also", "instead"];
const NEGATIONS: [&str; 7] = ["not", "don't", "dont", "don’t", "never", "without", "avoid"];
const ORDERS: [&str; 25] = [
    "do",
    "run",
    "work",
    "handle",
    "fix",
    "update",
    "rename",
    "convert",
    "add",
    "write",
    "check",
    "search",
    "review",
    "process",
    "apply",
    "migrate",
    "edit",
    "read",
    "create",
    "translate",
    "format",
    "summarize",
    "summarise",
    "analyze",
    "implement",
];
/// "Fix the tests that fail in parallel" and "update the job to run in parallel" describe the code.
const DESCRIBING: [&str; 12] =
    ["that", "which", "when", "if", "why", "because", "so", "fail", "fails", "runs", "running", "works"];

/// "Use luna for this", but not "do not use luna" or "use strong typing".
pub fn wanted_tier(prompt: &str, tiers: &Tiers) -> Option<TierName> {
    clauses(prompt).into_iter().find_map(|words| {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let at = words.iter().position(|word| matches!(*word, "use" | "switch"))?;
        let ordered = at == 0 || COURTESIES.contains(&words[at - 1]) && !is_negated(&words[..at]);
        let (["use", rest @ ..] | ["switch", "to", rest @ ..]) = &words[at..] else { return None };
        let (name, after) = rest.strip_prefix(&["the"]).unwrap_or(rest).split_first()?;
        let tier = tiers.named(name).filter(|_| ordered)?;
        let named_as_model = matches!(after, ["model" | "tier", ..]);
        // "Use long for the offset" is about a type.
        let ends = match after {
            ["for", "this" | "that" | "it" | "now", ..] | [] => true,
            ["to" | "for" | "and" | "please" | "here", ..] => tier != TierName::Long || *name != "long",
            _ => false,
        };
        (named_as_model || ends).then_some(tier)
    })
}

pub fn wants_parallel(prompt: &str) -> bool {
    clauses(prompt).into_iter().any(|words| {
        let words: Vec<&str> = words.iter().map(String::as_str).skip_while(|word| COURTESIES.contains(word)).collect();
        let has = |set: &[&str]| words.iter().any(|word| set.contains(word));
        let in_parallel = words.windows(2).position(|pair| pair == ["in", "parallel"]);
        !is_negated(&words)
            && match words[..] {
                ["use" | "call", ..] if has(&[PARALLEL_TOOL]) => true,
                ["spawn" | "use" | "launch" | "start", ..] if has(&["subagent", "subagents", "sub-agents"]) => true,
                ["parallelize" | "parallelise", ..] | ["in", "parallel", ..] | [PARALLEL_TOOL, ..] => true,
                [verb, ..] => in_parallel.is_some_and(|at| {
                    ORDERS.contains(&verb)
                        && !words[1..at].iter().any(|word| DESCRIBING.contains(word) || *word == "run")
                }),
                [] => false,
            }
    })
}

fn is_negated(words: &[&str]) -> bool {
    words.iter().any(|word| NEGATIONS.contains(word))
}

/// The lower-case words of each clause, outside code fences and quoted lines. An order stands at either end of a
/// prompt, not in the middle of what was pasted.
fn clauses(prompt: &str) -> Vec<Vec<String>> {
    const END_BYTES: usize = 1000;
    let prose: String = prompt.split("```").step_by(2).collect::<Vec<_>>().join("\n");
    let start = head(&prose, END_BYTES);
    let end = tail(&prose[start.len()..], END_BYTES);
    let joint = if start.len() + end.len() < prose.len() { "\n… " } else { "" };
    let text = [start, joint, end].concat().to_lowercase().replace(". ", "\n");
    let lines = text.lines().filter(|line| !line.starts_with(['>', '\t']) && !line.starts_with("    "));
    let clauses = lines.flat_map(|line| line.split_inclusive([';', ':', '!', '?'])).filter(|part| !part.ends_with('?'));
    let words = |clause: &str| {
        let words =
            clause.split_whitespace().map(|word| word.trim_matches(['.', ',', ';', ':', '!', '(', ')', '-', '*']));
        words.filter(|word| !word.is_empty()).map(String::from).collect()
    };
    // "Fix a, b and c in parallel" is one order, and "this is hard, use luna" ends in one.
    clauses
        .flat_map(|clause| [clause].into_iter().chain(clause.split(',').filter(|_| clause.contains(','))))
        .map(words)
        .collect()
}
