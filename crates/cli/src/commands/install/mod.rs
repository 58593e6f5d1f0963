mod dialogue;
mod tiers;

pub use dialogue::{Consent, Hosts};

use crate::output;
use anyhow::bail;
use bursar_config::document::Document;
use bursar_config::{Assignment, Environment};
use bursar_protocol::wire::Format;
use bursar_setup::host;
use bursar_setup::plan::Plan;
use bursar_setup::presets::PRESETS;
use bursar_setup::site::Site;
use bursar_setup::takeover::Takeover;
use clap::builder::PossibleValuesParser;
use dialogue::say;

/// Put bursar into Pi and OpenCode, propose tiers, and take over from the older plugins. It shows the change first
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    hosts: Hosts,
    #[command(flatten)]
    consent: Consent,
    /// The tiers to save, in place of any that you have
    #[arg(long, value_name = "PRESET", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(PRESETS.iter().map(|preset| preset.name).chain(["none"])))]
    tiers: Option<String>,
    /// Leave the older plugins and their settings alone
    #[arg(long)]
    keep_older: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let environment = Environment::of_process()?;
    let document = Document::read(&environment.paths().config_file)?;
    let mut warnings = Vec::new();
    let own = bursar_config::assignments(&document, &mut warnings)?;
    warnings.iter().for_each(output::warn);

    let mut sites = args.hosts.sites();
    let hosts = host::find(&sites, &environment);
    let is_on_path = |site: &Site| hosts.iter().any(|host| host.site() == *site);
    sites.retain(|site| args.hosts.are_named() || is_on_path(site) || site.folder(&environment).is_dir());
    if sites.is_empty() {
        bail!("neither Pi nor OpenCode was found; install one, or name it with `--host pi` or `--host opencode`");
    }
    hosts.iter().try_for_each(|host| say(format_args!("Found {host} at {}", host.program.display())))?;
    for site in sites.iter().filter(|site| !is_on_path(site)) {
        output::warn(format_args!("{site} is not on the PATH; it gets the plugin, but its models cannot be listed"));
    }

    let mut plan = Plan::new(&environment)?;
    sites.iter().try_for_each(|&site| plan.add_plugin(site))?;
    let takeover = Takeover::find(&sites, document.exists.then_some(&own), &environment)?;
    let takes_over = !args.keep_older && offer(&takeover, &args.consent)?;
    let mut settings = if takes_over { takeover.settings.assignments.clone() } else { Vec::new() };

    let is_tier = |assignment: &Assignment| assignment.setting.key.starts_with("tiers.");
    let preset = args.tiers.as_ref().map(|name| name.to_lowercase());
    if preset.as_ref().map_or(!own.iter().chain(&settings).any(is_tier), |name| name != "none") {
        let chosen = tiers::choose(&tiers::ask_hosts(&hosts, &environment)?, preset.as_deref(), &own, &args.consent)?;
        settings.retain(|assignment| !is_tier(assignment));
        settings.extend(chosen);
    }
    plan.add_settings(&document, &settings)?;
    if takes_over {
        takeover.switch_off(&mut plan)?;
    }
    for file in takeover.loose_files() {
        output::warn(format_args!("{} is an older plugin that does the same job; move it away", file.display()));
    }
    let has_service = hosts.iter().any(|host| host.format == Format::OpencodeV2);
    let reload = if has_service { ", and run `opencode reload` for V2's background service" } else { "" };
    args.consent.carry_out(plan, &format!("Restart the hosts{reload}. `bursar doctor` checks the result."))
}

/// Whether there is something to take over, and the user wants that.
fn offer(takeover: &Takeover, consent: &Consent) -> anyhow::Result<bool> {
    let (plugins, settings) = (takeover.plugins(), &takeover.settings);
    settings.notes.iter().for_each(output::warn);
    if plugins.is_empty() && settings.assignments.is_empty() {
        return Ok(false);
    }
    say("\nbursar replaces these older plugins and their files:")?;
    let files = settings.files.iter().map(|file| file.display().to_string());
    plugins.into_iter().map(String::from).chain(files).try_for_each(|name| say(format_args!("  {name}")))?;
    if settings.assignments.iter().any(|assignment| assignment.value == "jev") {
        say("With their settings, Jev goes on getting redacted parts of your conversations for their jobs.")?;
    }
    consent.agrees("Take over their settings and switch them off?", true)
}
