//! A host in memory. It does what the effects ask, bills a prefix cache, and tells the engine what happened.

use bursar_engine::archive::{Archive, ArchiveError, MemoryArchive, Original};
use bursar_engine::item::Item;
use bursar_engine::judge::*;
use bursar_engine::ledger::{Decision, Mark, Record, Spend};
use bursar_engine::{Input, Session, Update, World};
use bursar_protocol::Millis;
use bursar_protocol::config::{Config, Job};
use bursar_protocol::effect::{ChildStart, Effect};
use bursar_protocol::level::Level;
use bursar_protocol::model::{Model, Price};
use bursar_protocol::transcript::{Change, Event, Message, Origin, Reply, ToolCall, Usage};
use bursar_protocol::wire::*;
use serde_json::{Value, json};
use std::cell::Cell;

pub const SYSTEM_TOKENS: u32 = 1000;
pub const THINKING_TOKENS: u32 = 600;
/// Noon on a Monday, outside DeepSeek's peak hours.
pub const NOON: Millis = 1_799_064_000_000;

/// Reads its verdict from the prompt's words, so that these tests do not depend on a real judge's skill.
#[derive(Default)]
pub struct ScriptedJudge {
    pub down: Cell<bool>,
    pub level: Cell<Option<Level>>,
}

impl ScriptedJudge {
    fn answer<T>(&self, value: T) -> Judged<T> {
        if self.down.get() { Err(JudgeError("down".into())) } else { Ok(Answer { value, by: "scripted" }) }
    }
}

impl Judge for ScriptedJudge {
    fn task(&self, question: &TaskQuestion) -> Judged<TaskAnswer> {
        let has = |word| question.prompt.contains(word);
        let (verdict, hard, level) = match (has("HARD"), has("EASY")) {
            (true, _) => (Verdict::Hard, 0.9, Level::High),
            (_, true) => (Verdict::Easy, 0.1, Level::Low),
            _ => (Verdict::Unsure, 0.4, Level::Medium),
        };
        let (long, complaint) = (has("LONG"), has("STILL"));
        self.answer(TaskAnswer { verdict, hard, level, kind: TaskKind::Implementation, long, complaint })
    }

    fn level(&self, question: &LevelQuestion) -> Judged<Level> {
        let stable = question.trigger == LevelTrigger::Stable;
        self.answer(self.level.get().unwrap_or(if stable { Level::Low } else { Level::Xhigh }))
    }

    fn failure(&self, question: &FailureQuestion) -> Judged<FailureAnswer> {
        let [reasoning, environment] = ["FAIL", "ECONN"].map(|word| f32::from(question.output.contains(word)));
        Ok(Answer {
            value: FailureAnswer { reasoning, environment, none: 1.0 - reasoning - environment },
            by: "scripted",
        })
    }

    fn keep(&self, question: &KeepQuestion) -> Judged<Vec<Vec<f32>>> {
        let worth = |candidate: &Candidate| (1..=candidate.blocks.len()).map(|block| 0.01 / block as f32).collect();
        self.answer(question.candidates.iter().map(worth).collect())
    }

    fn is_remote(&self) -> bool {
        false
    }
}

#[derive(Default)]
pub struct Disk {
    pub kept: MemoryArchive,
    pub full: bool,
}

impl Archive for Disk {
    fn put(&mut self, originals: Vec<Original>) -> Result<(), ArchiveError> {
        if self.full { Err(ArchiveError("the disk is full".into())) } else { self.kept.put(originals) }
    }

    fn has(&self, handle: &str) -> Result<bool, ArchiveError> {
        self.kept.has(handle)
    }

    fn get(&self, handle: &str) -> Result<Option<Original>, ArchiveError> {
        self.kept.get(handle)
    }

    fn search(&self, words: &[String], skip: usize, limit: usize) -> Result<Vec<Original>, ArchiveError> {
        self.kept.search(words, skip, limit)
    }
}

pub struct Host {
    pub config: Config,
    pub catalogue: Vec<Model>,
    pub state: HostState,
    pub judge: ScriptedJudge,
    pub disk: Disk,
    pub marks: Vec<Mark>,
    pub now: Millis,
    pub decisions: Vec<Decision>,
    pub spends: Vec<Spend>,
    /// Every effect so far.
    pub effects: Vec<Effect>,
    /// What the model sees.
    pub context: Vec<Item>,
    pub signs_thinking: bool,
    pub opens_on_a_pick: bool,
    engine: Session,
    log: Vec<Change>,
    synced: usize,
    cached: u32,
}

pub fn model(id: &str, input: f64) -> Model {
    Model {
        id: id.into(),
        window: 200_000,
        price: Price { input, output: 5.0 * input, cache_read: 0.1 * input, cache_write: 0.0 },
        levels: ["off", "low", "medium", "high", "xhigh"].map(String::from).into(),
        ..Model::default()
    }
}

pub fn shell(command: &str, output: &str) -> ToolCall {
    let is_error = output.contains("FAIL") || output.contains("ECONN");
    ToolCall {
        name: "bash".into(),
        input: json!({ "command": command }),
        output: output.into(),
        is_error,
        ..<_>::default()
    }
}

pub fn read(number: usize, lines: usize) -> ToolCall {
    let output =
        (1..=lines).map(|line| format!("let value_{number}_{line} = compute({line}); // naïve 变量\r\n")).collect();
    ToolCall { name: "read".into(), input: json!({ "path": format!("src/file{number}.rs") }), output, ..<_>::default() }
}

pub fn write(path: &str, content: String) -> ToolCall {
    let input = json!({ "path": path, "content": content });
    ToolCall { name: "write".into(), input, output: "Wrote the file.".into(), ..<_>::default() }
}

pub fn child_start(effects: &[Effect]) -> Option<ChildStart> {
    effects.iter().find_map(|effect| if let Effect::StartChild(start) = effect { Some(start.clone()) } else { None })
}

/// The text that the parent or the user is handed.
pub fn text(effects: &[Effect]) -> String {
    let text = |effect: &Effect| match effect {
        Effect::Message { text } | Effect::ToolResult { text, .. } | Effect::Reply { text } => Some(text.clone()),
        Effect::Checkpoint { text } => Some(text.clone()),
        _ => None,
    };
    effects.iter().find_map(text).unwrap_or_default()
}

impl Host {
    pub fn new() -> Host {
        Host::with(|_| {})
    }

    pub fn with(set_up: impl FnOnce(&mut Host)) -> Host {
        let tiers = json!({
            "fast": { "model": "p/cheap", "fallbacks": ["q/spare"] },
            "strong": { "model": "p/strong", "fallbacks": ["q/strong"], "aliases": ["luna"] },
        });
        let prices = [("p/cheap", 1.0), ("q/spare", 1.0), ("p/strong", 5.0), ("q/strong", 5.0), ("r/other", 2.0)];
        let mut host = Host {
            config: serde_json::from_value(json!({ "tiers": tiers })).expect("the settings are valid"),
            catalogue: prices.map(|(id, price)| model(id, price)).into(),
            state: HostState {
                model: "p/cheap".into(),
                level: Some("medium".into()),
                can_recall: true,
                ..<_>::default()
            },
            judge: <_>::default(),
            disk: <_>::default(),
            marks: Vec::new(),
            now: NOON,
            decisions: Vec::new(),
            spends: Vec::new(),
            effects: Vec::new(),
            context: Vec::new(),
            signs_thinking: false,
            opens_on_a_pick: false,
            engine: Session::default(),
            log: Vec::new(),
            synced: 0,
            cached: 0,
        };
        set_up(&mut host);
        host.restart();
        host
    }

    /// A new process, which has only what the last one saved.
    pub fn restart(&mut self) {
        self.engine = Session::new(serde_json::from_str(&self.saved()).expect("the state can be read back"));
        self.synced = 0;
        self.send(HostEvent::Open(Opening {
            format: Format::Pi,
            directory: String::new(),
            saved: true,
            file: None,
            forked_from: None,
            model_chosen: self.opens_on_a_pick,
            level_chosen: self.opens_on_a_pick,
        }));
    }

    pub fn saved(&self) -> String {
        serde_json::to_string(self.engine.saved()).expect("the state is plain data")
    }

    pub fn send(&mut self, event: HostEvent) -> Vec<Effect> {
        let changes = self.log[std::mem::replace(&mut self.synced, self.log.len())..].to_vec();
        let update = Update { run: None, reset: matches!(event, HostEvent::Open(_)), changes };
        self.exchange(update, event)
    }

    pub fn prompt(&mut self, text: &str) -> Vec<Effect> {
        self.send(HostEvent::TaskEnd { aborted: false });
        let effects = self.send(HostEvent::Prompt { text: text.into() });
        self.append(Event::User(Message { text: text.into(), ..<_>::default() }));
        effects
    }

    /// One request of the parent. With no calls it is the task's last.
    pub fn step(&mut self, calls: impl IntoIterator<Item = ToolCall>) -> Vec<Effect> {
        self.now += 2000;
        let (tokens, cache_read) = (self.tokens(), self.cached.min(self.tokens()));
        self.cached = tokens;
        let output = if self.signs_thinking { THINKING_TOKENS } else { 20 };
        self.append(Event::Assistant(Reply {
            text: "Working on it.".into(),
            usage: Some(Usage { input: tokens - cache_read, cache_read, output, cache_write: 0 }),
            model: Some(self.state.model.clone()),
            time: Some(self.now),
            signed_thinking: self.signs_thinking,
            ..<_>::default()
        }));
        let count = calls.into_iter().map(|call| self.append(Event::Tool(call))).count();
        self.send(HostEvent::StepEnd { continues: count > 0 })
    }

    pub fn tool(&mut self, name: &str, input: Value) -> Vec<Effect> {
        self.send(HostEvent::Tool { name: name.into(), input })
    }

    pub fn command(&mut self, line: &str) -> String {
        let (name, arguments) = line.split_once(' ').unwrap_or((line, ""));
        text(&self.send(HostEvent::Command { name: name.into(), arguments: arguments.into() }))
    }

    pub fn child_step(&mut self, run: u32, tokens: u32, text: &str, call: Option<ToolCall>) -> Vec<Effect> {
        let usage = Some(Usage { input: tokens, ..<_>::default() });
        let reply = Event::Assistant(Reply { text: text.into(), usage, ..<_>::default() });
        let events = [reply].into_iter().chain(call.map(Event::Tool));
        let changes = events.map(|event| Change::Append { id: String::new(), event }).collect();
        self.exchange(Update { run: Some(run), reset: false, changes }, HostEvent::ChildStep { run })
    }

    pub fn child_end(&mut self, run: u32, outcome: ChildOutcome, error: Option<ProviderError>) -> Vec<Effect> {
        let end = ChildEnd { child: Some(format!("child-{run}")), outcome, error, blocked: None };
        self.send(HostEvent::ChildEnd { run, end })
    }

    /// Lets the child that `effects` start answer at once.
    pub fn finish_child(&mut self, effects: &[Effect]) -> ChildStart {
        let start = child_start(effects).expect("a child starts");
        self.child_step(start.run, 2000, &format!("report of run {}", start.run), None);
        self.child_end(start.run, ChildOutcome::Finished, None);
        start
    }

    /// The host's own compaction, which keeps its last `tail` items. Returns the checkpoint, if one was offered.
    pub fn compact(&mut self, tail: usize) -> Option<String> {
        let kept = self.context.split_off(self.context.len().saturating_sub(tail));
        let keep_from = kept.first().map(|item| item.id.clone());
        let checkpoint =
            text(&self.send(HostEvent::HostCompaction { keep_from: keep_from.clone(), instructions: None }));
        let summary = if checkpoint.is_empty() { "A native summary.".into() } else { checkpoint.clone() };
        self.context.clear();
        self.append(Event::User(Message { text: summary, origin: Some(Origin::Compaction), time: None }));
        self.log.extend(keep_from.map(|id| Change::KeepFrom { id }));
        self.context.extend(kept);
        self.cached = SYSTEM_TOKENS;
        Some(checkpoint).filter(|text| !text.is_empty())
    }

    pub fn tokens(&self) -> u32 {
        let tokens = |item: &Item| item.tokens() + THINKING_TOKENS * u32::from(item.has_signed_thinking());
        SYSTEM_TOKENS + self.context.iter().map(tokens).sum::<u32>()
    }

    pub fn level(&self) -> &str {
        self.state.level.as_deref().unwrap_or("default")
    }

    pub fn actions(&self, job: Job) -> Vec<&str> {
        let own = self.decisions.iter().filter(|decision| decision.job == job && decision.explains());
        own.map(|decision| decision.action.as_str()).collect()
    }

    pub fn notices(&self, about: &str) -> usize {
        self.effects
            .iter()
            .filter(|effect| matches!(effect, Effect::Notice { text, .. } if text.contains(about)))
            .count()
    }

    fn append(&mut self, event: Event) {
        let id = self.log.len().to_string();
        self.context.push(Item::new(id.clone(), event.clone()));
        self.log.push(Change::Append { id, event });
    }

    fn exchange(&mut self, update: Update, event: HostEvent) -> Vec<Effect> {
        let marks = std::mem::take(&mut self.marks);
        let mut world =
            World { now: self.now, config: &self.config, judge: &self.judge, archive: &mut self.disk, marks };
        let catalogue = update.reset.then(|| self.catalogue.clone());
        let input = Input { update: Some(update), host: Some(self.state.clone()), catalogue, event };
        let outcome = self.engine.handle(&mut world, input);
        self.marks = world.marks;
        for record in outcome.records {
            match record {
                Record::Decision(decision) => self.decisions.push(decision),
                Record::Spend(spend) => self.spends.push(spend),
                _ => {}
            }
        }
        outcome.effects.iter().for_each(|effect| self.apply(effect));
        self.effects.extend(outcome.effects.iter().cloned());
        outcome.effects
    }

    fn apply(&mut self, effect: &Effect) {
        match effect {
            Effect::SetModel { model } => (self.state.model, self.cached) = (model.clone(), 0),
            Effect::SetLevel { level } => (self.state.level, self.cached) = (level.clone(), SYSTEM_TOKENS),
            Effect::Message { text } => {
                self.append(Event::User(Message { text: text.clone(), origin: Some(Origin::Harness), time: None }));
            }
            Effect::Replace { outputs } => {
                for Replacement { id, text, .. } in outputs {
                    self.context.iter_mut().find(|item| item.id == *id).expect("the id is known").show(text.clone());
                    self.log.push(Change::Show { id: id.clone(), text: Some(text.clone()) });
                }
                self.cached = SYSTEM_TOKENS;
            }
            Effect::DropThinking { ids } => {
                for id in ids {
                    self.context.iter_mut().find(|item| item.id == *id).expect("the id is known").drop_thinking(0);
                    self.log.push(Change::DropThinking { id: id.clone() });
                }
            }
            _ => {}
        }
    }
}
