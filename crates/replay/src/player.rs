//! Plays a recording to the engine, request by request, and bills each as it would have been sent.

use crate::host::Host;
use crate::prompt::{Part, Prompt};
use crate::recalls::Recalls;
use crate::recording::{Recording, Request, is_compaction};
use bursar_engine::compact::{spent, thinking};
use bursar_engine::item::Item;
use bursar_engine::ledger::{Saving, Spend, Spender};
use bursar_engine::price;
use bursar_engine::text::estimate_tokens;
use bursar_protocol::model::Model;
use bursar_protocol::surface::RECALL_TOOL;
use bursar_protocol::transcript::{Event, Reply, ToolCall, Usage};
use bursar_protocol::wire::HostEvent;
use std::collections::HashMap;
use std::mem::take;

/// What the model writes to ask for a recall: once for the reply, and for each call.
const RECALL_REPLY_TOKENS: u32 = 60;
const RECALL_CALL_TOKENS: u32 = 40;

pub struct Player<'a> {
    pub host: Host<'a>,
    pub spends: Vec<Spend>,
    items: &'a [Item],
    models: &'a [Model],
    recording: &'a Recording,
    prompt: Prompt,
    recalls: Recalls<'a>,
    /// The estimate for each recall's result, by its number.
    recalled: HashMap<usize, u32>,
    /// The events before these positions have reached the engine, and a billed request.
    told: usize,
    billed: usize,
    step_is_open: bool,
}

impl<'a> Player<'a> {
    pub fn new(host: Host<'a>, items: &'a [Item], models: &'a [Model], recording: &'a Recording) -> Player<'a> {
        let (spends, prompt, recalled, told, billed, step_is_open) = <_>::default();
        let recalls = Recalls::new(items);
        Player { host, spends, items, models, recording, prompt, recalls, recalled, told, billed, step_is_open }
    }

    pub fn play(&mut self) {
        let requests = &self.recording.requests;
        for (at, request) in requests.iter().enumerate() {
            self.host.use_model(&self.models[request.model].id);
            self.tell(request.event, Some(request));
            if take(&mut self.step_is_open) {
                self.host.event = request.event - 1;
                self.host.now = self.items[self.host.event].event.time().unwrap_or(request.time);
                self.host.send(HostEvent::StepEnd { continues: true });
            }
            self.make(request, requests.get(at + 1).map_or(self.items.len(), |next| next.event));
        }
        self.tell(self.items.len(), None);
        self.end_task();
    }

    /// Passes on the events before `end`.
    fn tell(&mut self, end: usize, next: Option<&Request>) {
        for at in self.told..end {
            let item = &self.items[at];
            if let Some(text) = item.event.as_prompt() {
                self.end_task();
                self.host.event = at;
                self.host.now = item.event.time().or(next.map(|next| next.time)).unwrap_or(self.host.now);
                self.host.send(HostEvent::Prompt { text: text.into() });
            } else if is_compaction(item) {
                self.host.replaced.clear();
                self.recalls.forget_all();
                self.host.dropped_thinking.clear();
                (self.prompt, self.billed) = (self.prompt.after_compaction(), at);
            }
            self.host.append(at.to_string(), item.event.clone());
        }
        self.told = end + 1;
    }

    fn end_task(&mut self) {
        if take(&mut self.step_is_open) {
            self.host.send(HostEvent::StepEnd { continues: false });
            self.host.send(HostEvent::TaskEnd { aborted: false });
        }
    }

    /// Makes a recorded request, after a recall if its reply or calls, which end at `end`, need one.
    fn make(&mut self, request: &Request, end: usize) {
        let needs = self.recalls.take(end);
        let mut reply = self.items[request.event].event.as_reply().cloned().unwrap_or_default();
        (self.host.event, self.step_is_open, reply.usage) = (request.event, true, None);
        if !self.recording.shows_thinking {
            reply.signed_thinking = thinking::tokens(&self.items[request.event..], self.recording.scale) > 0;
        }
        if request.usage.context() > 0 {
            let step = &self.items[self.billed..request.event];
            self.prompt.grow(&request.usage, self.billed, step, self.recording.scale);
            self.billed = request.event;
            self.apply_prunes();
            let mut calls = Vec::new();
            for need in &needs {
                let Some(input) = self.recalls.call_for(need, request.event) else { continue };
                let output = self.host.send(HostEvent::Tool { name: RECALL_TOOL.into(), input: input.clone() });
                let (number, output) = (self.items.len() + self.recalled.len(), output.unwrap_or_default());
                self.recalled.insert(number, estimate_tokens(&output));
                self.recalls.show(number, output.clone());
                calls.push((number, ToolCall { name: RECALL_TOOL.into(), input, output, ..ToolCall::default() }));
            }
            if !calls.is_empty() {
                self.recall(request, calls);
            }
            reply.usage = Some(self.bill(request, request.usage, false));
        }
        self.append_reply(request.event.to_string(), request, reply);
    }

    fn recall(&mut self, request: &Request, calls: Vec<(usize, ToolCall)>) {
        let output = RECALL_REPLY_TOKENS + RECALL_CALL_TOKENS * calls.len() as u32;
        let usage = Some(self.bill(request, Usage { output, ..request.usage }, true));
        self.append_reply(format!("recall {}", request.event), request, Reply { usage, ..Reply::default() });
        let framing = f64::from(output) / calls.len() as f64;
        for (number, call) in calls {
            self.prompt.add_recall(number, f64::from(self.recalled[&number]) * self.recording.scale + framing);
            self.host.append(number.to_string(), Event::Tool(call));
        }
    }

    fn append_reply(&mut self, id: String, request: &Request, reply: Reply) {
        let model = Some(self.models[request.model].id.clone());
        self.host.append(id, Event::Assistant(Reply { model, time: Some(request.time), ..reply }));
    }

    fn apply_prunes(&mut self) {
        for number in take(&mut self.host.dropped_thinking).iter().filter_map(|id| id.parse().ok()) {
            self.prompt.set_aside(number, Part::Thinking, 1.0);
        }
        for replaced in take(&mut self.host.replaced) {
            let Ok(number) = replaced.id.parse::<usize>() else { continue };
            let (item, mut text) = (self.items.get(number), &*replaced.text);
            if let Some(output) = item.and_then(|item| spent::after_heading(item, text)) {
                self.prompt.set_aside(number, Part::Arguments, 1.0);
                self.recalls.hide_arguments(number);
                text = output;
            }
            let whole = item.map_or_else(|| self.recalled[&number], Item::output_tokens);
            let share = 1.0 - f64::from(estimate_tokens(text)) / f64::from(whole.max(1));
            self.prompt.set_aside(number, Part::Output, share);
            self.recalls.show(number, text.to_owned());
        }
    }

    /// Returns the usage that the provider would report.
    fn bill(&mut self, request: &Request, usage: Usage, is_recall: bool) -> Usage {
        let model = &self.models[request.model];
        let billed = self.prompt.send(model, usage, is_recall, self.recording.caches);
        let (usd, rewrites) = (price::usd(model, &billed.usage), billed.saving.rewrites);
        let only_cost = Saving { avoided: 0.0, rewrites, recalls: usd.unwrap_or(0.0) - rewrites };
        let spend = Spend {
            set_aside_tokens: if is_recall { -i64::from(billed.usage.context()) } else { billed.set_aside },
            saving: if is_recall { only_cost } else { billed.saving },
            ..Spend::new(request.time, Spender::Parent, model.id.clone(), billed.usage, usd)
        };
        self.spends.push(spend);
        // A level change is not in the bill, but the engine must not learn that it is free.
        let lost = billed.usage.cache_read.saturating_sub(self.prompt.system());
        let lost = if take(&mut self.host.level_changed) { i64::from(lost) } else { 0 };
        price::resized(billed.usage, -lost, lost)
    }
}
