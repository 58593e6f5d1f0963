//! Decides what stays of a set of old tool outputs.

use super::blocks::{self, Block};
use super::files::Files;
use super::marker;
use super::select::{Offer, select};
use crate::call::{Kind, file_name};
use crate::item::{Item, task_start};
use crate::judge::{Candidate, Judge, JudgeError, KeepQuestion};
use crate::text::estimate_tokens;
use rustc_hash::FxHashSet;

/// A hard bound on the old outputs together, markers included.
#[derive(Clone, Copy, Debug)]
pub enum Budget {
    Bytes(usize),
    Tokens(usize),
}

impl Budget {
    fn limit(self) -> usize {
        let (Budget::Bytes(limit) | Budget::Tokens(limit)) = self;
        limit
    }

    fn size(self, text: &str) -> usize {
        match self {
            Budget::Bytes(_) => text.len(),
            Budget::Tokens(_) => estimate_tokens(text) as usize,
        }
    }
}

#[derive(Debug, Default)]
pub struct Plan {
    /// One for each old output, in order.
    pub outputs: Vec<Planned>,
    /// Markers and untouchable outputs alone exceed the budget; the plan is that minimum.
    pub over_budget: bool,
    /// The judge that ranked, if one had to.
    pub judged_by: Option<&'static str>,
}

#[derive(Debug)]
pub struct Planned {
    pub item: usize,
    /// What the model sees instead; `None` where the output stays whole.
    pub text: Option<String>,
    pub why: Why,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Why {
    Instructions,
    ChildReport,
    /// The archive holds text only.
    Picture,
    /// No longer than its marker would be.
    Tiny,
    /// The latest read of a file that the current task names or edits.
    WorkingFile,
    Ranked,
}

/// Positions of the tool outputs before the newest `pin`.
pub fn old_outputs(items: &[Item], pin: usize) -> Vec<usize> {
    outputs_before(items, unpinned_end(items, pin))
}

pub(super) fn outputs_before(items: &[Item], end: usize) -> Vec<usize> {
    (0..end).filter(|&at| items[at].call().is_some()).collect()
}

/// The position after the last tool output that is not among the newest `pin`.
pub(super) fn unpinned_end(items: &[Item], pin: usize) -> usize {
    (0..items.len()).rev().filter(|&at| items[at].call().is_some()).nth(pin).map_or(0, |at| at + 1)
}

/// Why an output is never set aside, if it is not.
pub fn untouchable(item: &Item) -> Option<Why> {
    if item.facts.loads_instructions() {
        Some(Why::Instructions)
    } else if item.facts.kind == Kind::Delegate {
        Some(Why::ChildReport)
    } else {
        item.call().is_some_and(|call| call.images > 0).then_some(Why::Picture)
    }
}

/// Fits the outputs at the positions `old` into `budget`, starting from their originals.
pub fn plan(items: &[Item], old: &[usize], budget: Budget, goal: &str, judge: &dyn Judge) -> Result<Plan, JudgeError> {
    plan_above(items, old, budget, 0.0, goal, judge)
}

/// As [`plan`], but room is left unused sooner than spent on blocks worth less than `floor` for each unit of it.
pub fn plan_above(
    items: &[Item],
    old: &[usize],
    budget: Budget,
    floor: f32,
    goal: &str,
    judge: &dyn Judge,
) -> Result<Plan, JudgeError> {
    let files = Files::of(items);
    let working = working_reads(items, &files, goal);
    let mut plan = Plan::default();
    let (mut candidates, mut places, mut scraps) = (Vec::new(), Vec::new(), Vec::new());
    let (mut minimum, mut total) = (0, 0);
    for &item in old {
        let output = items[item].output();
        let handle = marker::handle(output);
        let (size, marker_size) = (budget.size(output), budget.size(&marker::whole(&handle)));
        let outdated = files.is_outdated(items, item);
        let fixed = untouchable(&items[item]).or((size <= marker_size && !outdated).then_some(Why::Tiny));
        total += size;
        minimum += if fixed.is_some() { size } else { marker_size };
        // Under its heading, a short read would be a scrap.
        let scrap = fixed.is_none() && outdated && output.len() < blocks::MIN_BYTES;
        if scrap {
            scraps.push((plan.outputs.len(), marker::whole(&handle)));
        } else if fixed.is_none() {
            candidates.push(Candidate { item, blocks: blocks::split(output) });
            places.push((plan.outputs.len(), handle, outdated));
        }
        let why = fixed.unwrap_or(if working.contains(&item) { Why::WorkingFile } else { Why::Ranked });
        plan.outputs.push(Planned { item, text: None, why });
    }
    plan.over_budget = minimum.min(total) > budget.limit();
    if total <= budget.limit() {
        return Ok(plan);
    }
    scraps.into_iter().for_each(|(place, marker)| plan.outputs[place].text = Some(marker));
    if candidates.is_empty() {
        return Ok(plan);
    }

    let answer = judge.keep(&KeepQuestion { items, candidates: &candidates, goal })?;
    if !answer.value.iter().map(Vec::len).eq(candidates.iter().map(|candidate| candidate.blocks.len())) {
        return Err(JudgeError("the ranking does not cover the candidates".into()));
    }
    plan.judged_by = Some(answer.by);
    let offers =
        candidates.iter().zip(&places).zip(answer.value).map(|((candidate, (place, handle, outdated)), worth)| {
            let output = items[candidate.item].output();
            let end = candidate.blocks.last().map_or(2, |block| block.lines.end);
            let marker_line = |first| budget.size(&(marker::gap(handle, &(end - 1..end), first) + "\n"));
            Offer {
                sizes: candidate.blocks.iter().map(|block| budget.size(&output[block.bytes.clone()])).collect(),
                worth,
                leads: blocks::sections(output, &candidate.blocks)
                    .into_iter()
                    .map(|path| path.map_or(0, |path| budget.size(&marker::section(path))))
                    .collect(),
                heading: if *outdated { budget.size(marker::OUTDATED) } else { 0 },
                preferred: plan.outputs[*place].why == Why::WorkingFile,
                whole_marker: budget.size(&marker::whole(handle)),
                first_marker: marker_line(true),
                later_marker: marker_line(false),
            }
        });
    let kept = select(&offers.collect::<Vec<_>>(), budget.limit().saturating_sub(minimum), floor);
    for ((candidate, (place, handle, outdated)), kept) in candidates.iter().zip(&places).zip(kept) {
        plan.outputs[*place].text =
            with_gaps(items[candidate.item].output(), handle, &candidate.blocks, &kept, *outdated);
    }
    Ok(plan)
}

fn with_gaps(output: &str, handle: &str, blocks: &[Block], kept: &[bool], outdated: bool) -> Option<String> {
    if !kept.contains(&true) {
        return Some(marker::whole(handle));
    }
    if !kept.contains(&false) && !outdated {
        return None;
    }
    let (mut text, mut at, mut first_gap) = (String::from(if outdated { marker::OUTDATED } else { "" }), 0, true);
    let sections = blocks::sections(output, blocks);
    for run in kept.chunk_by(|a, b| a == b) {
        let (first, last) = (&blocks[at], &blocks[at + run.len() - 1]);
        let section = sections[at];
        at += run.len();
        if run[0] {
            text.extend(section.map(marker::section));
            text.push_str(&output[first.bytes.start..last.bytes.end]);
        } else {
            text += &marker::gap(handle, &(first.lines.start..last.lines.end), std::mem::take(&mut first_gap));
            text += if at < blocks.len() { "\n" } else { "" };
        }
    }
    Some(text)
}

/// Positions of the latest read of each file that the current task names or edits.
fn working_reads(items: &[Item], files: &Files, goal: &str) -> FxHashSet<usize> {
    let task_start = task_start(items);
    let prompt = items.get(task_start).and_then(|item| item.event.as_prompt()).unwrap_or("");
    let in_task = |path: &str| {
        let name = file_name(path);
        name.contains('.') && (goal.contains(name) || prompt.contains(name))
            || files.last_change(path) >= Some(task_start)
    };
    let is_working = |at: &usize| match &items[*at].facts.printed[..] {
        [path] => files.last_read(path) == Some(*at) && in_task(path),
        _ => false,
    };
    (0..items.len()).filter(is_working).collect()
}
