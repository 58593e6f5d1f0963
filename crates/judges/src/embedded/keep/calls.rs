//! What is known of each candidate as a whole: its call, its file's history and the stage of the session.

use super::features::{flag, join, log};
use super::focus::{Focus, Heat, Remark, VOICES, Voice};
use aho_corasick::AhoCorasick;
use bursar_engine::call::{Kind, file_name};
use bursar_engine::compact::files::Files;
use bursar_engine::item::Item;
use bursar_engine::judge::KeepQuestion;
use bursar_engine::text::head;
use rustc_hash::FxHashMap;

pub const CALL_FEATURES: usize = 63;

pub struct Calls<'a> {
    items: &'a [Item],
    pub files: Files<'a>,
    /// How many calls, prompts, edits and output bytes come before each position.
    before: Vec<Totals>,
    mentions: FxHashMap<&'a str, Mentions>,
    stage: [f32; 11],
}

#[derive(Clone, Copy, Default)]
struct Totals {
    calls: usize,
    prompts: usize,
    edits: usize,
    bytes: usize,
}

/// Of a file's name.
#[derive(Clone, Copy, Default)]
struct Mentions {
    heat: Heat,
    in_prose: usize,
    last_in_prose: usize,
}

impl<'a> Calls<'a> {
    pub fn of(question: &KeepQuestion<'a>, remarks: &[Remark]) -> Calls<'a> {
        let items = question.items;
        let (mut before, mut totals) = (vec![Totals::default()], Totals::default());
        for item in items {
            totals.calls += usize::from(item.call().is_some());
            totals.prompts += usize::from(item.event.as_prompt().is_some());
            totals.edits += usize::from(!item.facts.changed.is_empty());
            totals.bytes += item.output().len();
            before.push(totals);
        }
        let prompt = items.iter().rposition(|item| item.event.as_prompt().is_some()).unwrap_or(0);
        let task = if question.goal.is_empty() { before[prompt] } else { totals };
        let lately = |is: &dyn Fn(&Item) -> bool| {
            let calls = items.iter().rev().filter(|item| item.call().is_some());
            calls.zip([0.4, 0.3, 0.2, 0.15, 0.1, 0.1, 0.05, 0.05]).map(|(item, weight)| flag(is(item)) * weight).sum()
        };
        let stage = [
            log(totals.calls) - 1.5,
            log(totals.bytes / 10_000) - 1.0,
            log(totals.prompts),
            log(totals.edits),
            log(totals.calls - task.calls) - 0.7,
            log(totals.edits - task.edits),
            lately(&|item| !item.facts.changed.is_empty()),
            lately(&|item| !item.facts.printed.is_empty()),
            lately(&|item| item.facts.searches),
            lately(&|item| item.facts.runs_tests()),
            lately(&|item| item.facts.command.as_deref().is_some_and(uses_git)),
        ];
        Calls { items, files: Files::of(items), before, mentions: mentions(items, remarks), stage }
    }

    pub fn features(&self, at: usize, focus: &Focus) -> [f32; CALL_FEATURES] {
        let item = &self.items[at];
        let (facts, then, now) = (&item.facts, self.before[at + 1], self.before[self.items.len()]);
        let command = facts.command.as_deref().unwrap_or("");
        let target = item.call().map_or("", |call| facts.target(call));
        let call = [
            flag(facts.kind == Kind::Read),
            flag(!facts.printed.is_empty()),
            flag(facts.searches),
            flag(!facts.changed.is_empty()),
            flag(facts.kind == Kind::Other),
            flag(facts.runs_tests()),
            flag(uses_git(command)),
            flag(command.contains("diff") || command.contains("git show")),
            flag(item.call().is_some_and(|call| call.is_error)),
            log(item.output().len() / 100) - 1.3,
            log(now.calls - then.calls) - 1.2,
            6.0 / (3 + now.calls - then.calls) as f32,
            log((now.bytes - then.bytes) / 1000) - 1.5,
            log(now.prompts - then.prompts),
            flag(now.prompts == then.prompts),
            log(now.edits - then.edits),
            2.0 / (1 + then.calls) as f32,
            then.calls as f32 / now.calls as f32,
            flag(then.edits == 0),
        ];
        let paths = if facts.printed.is_empty() { &facts.paths } else { &facts.printed };
        let mut file = [0.0f32; 23];
        for path in paths {
            file.iter_mut().zip(self.file_features(path, at)).for_each(|(most, value)| *most = most.max(value));
        }
        let (mean, most) = focus.of_words(paths.first().map_or(head(target, 200), |path| file_name(path)));
        join(&[&self.stage, &call, &file, &mean.map(f32::sqrt), &most.map(f32::sqrt)])
    }

    fn file_features(&self, path: &str, at: usize) -> [f32; 23] {
        let name = file_name(path);
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let (mut reads, mut changes) = ([0, 0], [0, 0]);
        for uses in self.files.uses(path) {
            for (counts, places) in [(&mut reads, &uses.reads), (&mut changes, &uses.changes)] {
                counts[0] += places.partition_point(|place| *place < at);
                counts[1] += places.len() - places.partition_point(|place| *place <= at);
            }
        }
        let now = self.before[self.items.len()];
        let recency = |place: Option<usize>| {
            place.map_or(0.0, |place| (4.0 / (3 + now.calls - self.before[place].calls) as f32).sqrt())
        };
        let last_change = self.files.last_change(path);
        let mentions = self.mentions.get(name).copied().unwrap_or_default();
        let input = self.items[at].call().map(|call| &call.input);
        let ranged =
            ["offset", "limit", "view_range"].iter().any(|key| input.is_some_and(|input| input.get(key).is_some()));
        let own = [
            flag(matches!(extension, "md" | "mdx" | "txt" | "rst")),
            flag(matches!(extension, "json" | "toml" | "yaml" | "yml" | "xml" | "lock" | "")),
            flag(["test", "Test", ".spec."].iter().any(|word| name.contains(word))),
            flag(["plan", "task", "todo", "issue", "problem"].iter().any(|word| path.to_lowercase().contains(word))),
            flag(ranged || self.items[at].facts.command.as_deref().is_some_and(|command| command.contains("sed "))),
            log(reads[0]),
            log(reads[1]),
            flag(reads[1] > 0),
            log(changes[0]),
            log(changes[1]),
            flag(changes[1] > 0),
            recency(self.files.last_read(path)),
            recency(last_change),
            flag(last_change.is_some_and(|place| self.before[place].prompts == now.prompts)),
            log(mentions.in_prose),
            flag(mentions.last_in_prose > at),
            flag(mentions.heat[Voice::Prompt as usize] > 0.0),
            flag(["node_modules", "/pkg/mod/", "site-packages", ".cargo/"].iter().any(|part| path.contains(part))),
        ];
        join(&[&own, &mentions.heat.map(f32::sqrt)])
    }
}

fn uses_git(command: &str) -> bool {
    command.contains("git ") || command.starts_with("gh ")
}

fn mentions<'a>(items: &'a [Item], remarks: &[Remark]) -> FxHashMap<&'a str, Mentions> {
    let paths = items.iter().flat_map(|item| item.facts.paths.iter().chain(&item.facts.printed));
    let mut names: Vec<&str> =
        paths.map(|path| file_name(path)).filter(|name| name.contains('.') && name.len() > 2).collect();
    names.sort_unstable();
    names.dedup();
    let mut found = vec![Mentions { heat: [0.0; VOICES], ..Mentions::default() }; names.len()];
    let Ok(search) = AhoCorasick::new(&names) else { return FxHashMap::default() };
    for remark in remarks {
        for mention in search.find_overlapping_iter(remark.text) {
            let mentions = &mut found[mention.pattern()];
            mentions.heat[remark.voice as usize] = mentions.heat[remark.voice as usize].max(remark.heat);
            if matches!(remark.voice, Voice::Prompt | Voice::Reply) {
                mentions.in_prose += 1;
                mentions.last_in_prose = mentions.last_in_prose.max(remark.item);
            }
        }
    }
    names.into_iter().zip(found).collect()
}
