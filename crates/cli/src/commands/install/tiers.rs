//! The choice of tiers, with their prices.

use super::dialogue::{Consent, say};
use crate::output;
use anyhow::bail;
use bursar_config::{Assignment, Environment};
use bursar_engine::escalate::builtin::trains_on_prompts;
use bursar_protocol::config::TierName;
use bursar_protocol::model::Model;
use bursar_setup::host::{self, Host, Survey};
use bursar_setup::presets::{self, Proposal};

const MAX_MODELS_SHOWN: usize = 20;
const BY_HAND: &str = "Compaction and thinking need no tiers. To escalate, name a cheap and a strong model:
  bursar config set tiers.fast.model PROVIDER/MODEL
  bursar config set tiers.strong.model PROVIDER/MODEL";

/// The settings of the preset that is `named` or that the user picks; none if they pick none.
pub fn choose(
    surveys: &[Survey],
    named: Option<&str>,
    own: &[Assignment],
    consent: &Consent,
) -> anyhow::Result<Vec<Assignment>> {
    let mut proposals = presets::proposals(surveys);
    proposals.retain(|proposal| named.is_none_or(|name| name == proposal.preset.name));
    if proposals.is_empty() {
        if let Some(name) = named {
            bail!("no host has the models of `{name}`; sign in to its providers there, or leave `--tiers` out");
        }
        say(format_args!("\nNo host has the models of OpenCode Go, Claude or Codex. {BY_HAND}"))?;
        show_own_models(surveys)?;
        return Ok(Vec::new());
    }
    say("\nSessions start on the fast tier; hard turns go to the strong one. Prices are USD per million tokens.")?;
    for (at, proposal) in proposals.iter().enumerate() {
        say(format_args!(
            "\n{}. {} (--tiers {})\n{}",
            at + 1,
            proposal.preset.title,
            proposal.preset.name,
            table(proposal, named.is_none())
        ))?;
    }
    let read = |answer: &str| {
        let names = |&at: &usize| answer == (at + 1).to_string() || answer == proposals[at].preset.name;
        (0..proposals.len()).find(names).map(Some).or(matches!(answer, "none" | "no" | "n" | "0").then_some(None))
    };
    let picked = if named.is_some() { Some(0) } else { consent.ask("\nWhich tiers, or none? [1]", Some(0), read)? };
    let Some(mut proposal) = picked.map(|at| proposals.swap_remove(at)) else {
        say(BY_HAND)?;
        return Ok(Vec::new());
    };
    if let Some(Model { id, price, .. }) = &proposal.training_parent {
        let (input, output) = (price.input, price.output);
        say(format_args!("\n{id} ({input} in, {output} out) is left out: its maker trains on your prompts."))?;
        if consent.agrees("Make it the parent all the same?", false)? {
            proposal.accept_training_parent();
        }
    }
    Ok(proposal.assignments(own)?)
}

pub fn ask_hosts(hosts: &[Host], environment: &Environment) -> anyhow::Result<Vec<Survey>> {
    if !hosts.is_empty() {
        say("Asking for their models...")?;
    }
    let warn = |problem| output::warn(format_args!("{problem}, so that host's models are left out"));
    Ok(host::survey(hosts, environment).into_iter().filter_map(|survey| survey.map_err(warn).ok()).collect())
}

/// Beside the plain presets, a mix shows only the tier that differs.
fn table(proposal: &Proposal, is_among_others: bool) -> String {
    let rows = proposal
        .tiers
        .iter()
        .filter(|tier| !(is_among_others && proposal.preset.is_mix()) || tier.name == TierName::Strong)
        .flat_map(|tier| {
            let label = |at| if at == 0 { tier.name.name() } else { "  then" }.to_owned();
            tier.models.iter().enumerate().map(move |(at, model)| [label(at)].into_iter().chain(cells(model)).collect())
        });
    output::table(&["Tier", "Model", "In", "Out"], &[2, 3], rows)
}

/// The models of the providers that the user is on, cheapest first and spread over the range of prices.
fn show_own_models(surveys: &[Survey]) -> anyhow::Result<()> {
    let mut models: Vec<&Model> = Vec::new();
    for survey in surveys {
        let provider = survey.default_model.as_deref().and_then(|id| id.split('/').next());
        let is_offered = |model: &&Model| provider.map_or(model.price.output > 0.0, |name| name == model.provider());
        models.extend(survey.models.iter().filter(is_offered));
    }
    models.sort_by(|a, b| a.price.output.total_cmp(&b.price.output).then_with(|| a.id.cmp(&b.id)));
    models.dedup_by_key(|model| &model.id);
    if models.is_empty() {
        return Ok(());
    }
    let rows = models.iter().step_by(models.len().div_ceil(MAX_MODELS_SHOWN)).map(|model| cells(model).into());
    say(format_args!(
        "\nAmong your models, in USD per million tokens:\n{}",
        output::table(&["Model", "In", "Out"], &[1, 2], rows)
    ))
}

fn cells(Model { id, price, .. }: &Model) -> [String; 3] {
    let name = if trains_on_prompts(id) { format!("{id} (trains on prompts)") } else { id.clone() };
    let usd = |amount: f64| if price.input + price.output > 0.0 { format!("{amount:.2}") } else { "-".into() };
    [name, usd(price.input), usd(price.output)]
}
