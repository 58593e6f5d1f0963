//! The prompts that the difficulty model learns from.

use crate::{Job, labelled};
use bursar_judges::embedded::linear::Features;
use bursar_judges::embedded::task;
use bursar_protocol::transcript::{Event, Session};
use rustc_hash::FxHashMap;

/// A turn is heavy from this many requests or failed calls on: about the top seventh.
const HEAVY_REQUESTS: usize = 25;
const HEAVY_FAILURES: usize = 4;

pub struct Prompt {
    pub text: String,
    pub features: Features,
    /// `hard`, `ordinary` or `easy`.
    pub label: Option<&'static str>,
}

impl Prompt {
    fn new(text: String, label: Option<&'static str>) -> Prompt {
        Prompt { features: task::features(&text), text, label }
    }
}

/// A person's prompt and what followed it.
pub struct Turn {
    pub prompt: Prompt,
    pub fold: String,
    pub session: String,
    pub requests: usize,
    failures: usize,
}

impl Turn {
    pub fn is_heavy(&self) -> bool {
        self.requests >= HEAVY_REQUESTS || self.failures >= HEAVY_FAILURES
    }
}

/// The turns that reached a model, in order.
pub fn turns(job: &Job) -> anyhow::Result<Vec<Turn>> {
    let lines = labelled::lines(include_str!("../../data/turn-labels.txt"));
    let labels: FxHashMap<&str, &str> =
        lines.iter().flat_map(|(label, ids)| ids.split(' ').map(|id| (id, *label))).collect();
    let mut turns = Vec::new();
    for source in job.corpus.sources("transcripts")?.iter().filter(|source| source.fold() != "swe") {
        for Session { id, events, .. } in source.records()? {
            for (at, text) in events.iter().enumerate().filter_map(|(at, event)| Some((at, event.as_prompt()?))) {
                let steps = || events[at + 1..].iter().take_while(|event| event.as_prompt().is_none());
                turns.push(Turn {
                    prompt: Prompt::new(text.into(), labels.get(format!("{id}:{at}").as_str()).copied()),
                    fold: source.fold().into(),
                    session: id.clone(),
                    requests: steps().filter_map(Event::as_reply).count(),
                    failures: steps().filter_map(Event::as_tool).filter(|call| call.is_error).count(),
                });
            }
        }
    }
    turns.retain(|turn| turn.requests > 0);
    Ok(turns)
}

pub struct Written {
    pub prompts: Vec<Prompt>,
    around: Vec<String>,
    background: Vec<String>,
}

impl Written {
    pub fn read(file: &'static str) -> Written {
        let mut written = Written { prompts: Vec::new(), around: Vec::new(), background: Vec::new() };
        for (label, text) in labelled::lines(file) {
            match label {
                "around" => written.around.push(text),
                "background" => written.background.push(text),
                _ => written.prompts.push(Prompt::new(text, Some(label))),
            }
        }
        written
    }

    /// Each prompt once more, with text around it that leaves its label as it is.
    pub fn disguise(&self, prompts: &[&Prompt]) -> Vec<Prompt> {
        let mut random = fastrand::Rng::with_seed(1);
        let is_chinese = |text: &str| text.contains(|c| ('一'..='鿿').contains(&c));
        let easy: Vec<&String> =
            prompts.iter().filter(|prompt| prompt.label == Some("easy")).map(|prompt| &prompt.text).collect();
        let disguise = |prompt: &&Prompt| {
            let others: Vec<&String> = match (prompt.label, random.u8(..3)) {
                (Some("easy"), 0) => self.background.iter().collect(),
                (Some("hard"), 0) => easy.clone(),
                _ => self.around.iter().collect(),
            };
            let alike: Vec<_> =
                others.into_iter().filter(|other| is_chinese(other) == is_chinese(&prompt.text)).collect();
            let mut parts = [random.choice(alike)?.as_str(), &prompt.text];
            parts.rotate_left(usize::from(random.u8(..3) == 0));
            Some(Prompt::new(parts.join("\n"), prompt.label))
        };
        prompts.iter().filter_map(disguise).collect()
    }
}
