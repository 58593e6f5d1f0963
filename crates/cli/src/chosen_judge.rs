//! `--judge`, and what a command's questions to a remote judge cost.

use crate::output;
use bursar_judges::{Cost, Panel, Report};
use bursar_protocol::config::{Config, JudgeName};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use rayon::prelude::*;

#[derive(clap::Args)]
pub struct Flag {
    /// Ask this judge, with nothing standing in if it fails. `jev` and `local` are sent redacted parts of FILE
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = names())]
    judge: Option<JudgeName>,
}

fn names() -> impl TypedValueParser<Value = JudgeName> {
    let find = |typed: &str| JudgeName::ALL.into_iter().find(|judge| judge.name().eq_ignore_ascii_case(typed));
    PossibleValuesParser::new(JudgeName::ALL.map(JudgeName::name)).map(move |typed| find(&typed).unwrap_or_default())
}

impl Flag {
    pub fn panel(&self, config: &Config) -> anyhow::Result<Panel> {
        let embedded = crate::models::embedded_judge()?;
        Ok(match self.judge {
            Some(judge) => Panel::only(judge, config, embedded),
            None => Panel::new(config, embedded),
        })
    }
}

/// The results up to the first failure, which may have been paid for, and that failure.
pub fn ask_each<Input: Send, Output: Send>(
    panel: &Panel,
    inputs: Vec<Input>,
    ask: impl Fn(Input) -> anyhow::Result<Output> + Sync,
) -> (Vec<Output>, anyhow::Result<()>) {
    if !panel.has_remote() {
        return match inputs.into_par_iter().map(&ask).collect::<Vec<_>>().into_iter().collect() {
            Ok(results) => (results, Ok(())),
            Err(error) => (Vec::new(), Err(error)),
        };
    }
    let (mut results, mut reports) = (Vec::new(), Vec::new());
    // One at a time, so that each has the whole deadline.
    let ending = inputs.into_iter().try_for_each(|input| {
        let (result, known) = (ask(input), reports.len());
        reports.extend(panel.take_reports());
        results.push(result?);
        reports[known..].iter().filter_map(|report| report.notice.as_ref()).for_each(output::warn);
        Ok(())
    });
    JudgeName::ALL.into_iter().filter_map(|judge| bill(judge.name(), &reports)).for_each(output::note);
    (results, ending)
}

fn bill(judge: &str, reports: &[Report]) -> Option<String> {
    let own = || reports.iter().filter(|report| report.judge == judge);
    let cost = own().filter_map(|report| report.cost.clone()).reduce(Cost::plus)?;
    let total = |count: fn(&Report) -> usize| own().map(count).sum::<usize>();
    let (asked, answered, ms) = (total(|r| r.asked), total(|r| r.answered), total(|r| r.latency_ms as usize));
    Some(format!("{} answered {answered} of {asked} questions in {ms} ms, for {cost}", cost.model))
}
