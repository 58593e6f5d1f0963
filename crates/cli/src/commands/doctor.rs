use super::install::Hosts;
use crate::output;
use bursar_config::Environment;
use bursar_judges::Panel;
use bursar_protocol::config::{Config, Job, JudgeName};
use bursar_setup::checks::{Finding, Findings, Status};
use bursar_store::Store;
use serde_json::json;

/// Check the settings, the store, the judges and each host, with a remedy for each fault. Exits 1 if there is one
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    hosts: Hosts,
    /// Write the findings as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let environment = Environment::of_process()?;
    let mut findings = Findings::default();
    findings.about(concat!("bursar ", env!("CARGO_PKG_VERSION"))).ok(std::env::current_exe()?.display());
    check_binary_variable(&mut findings, &environment);
    let config = check_settings(findings.about("Settings"), &environment)?;
    check_store(findings.about("Data"), &environment);
    if let Some(config) = &config {
        check_judges(findings.about("Judge"), config);
    }
    findings.check_hosts(&args.hosts.sites(), config.as_ref(), &environment);

    let text = if args.json {
        json!({ "schemaVersion": 1, "findings": findings.list }).to_string()
    } else {
        describe(&findings.list)
    };
    output::print_lines([output::printable(&text)])?;
    match findings.list.iter().filter(|finding| finding.status == Status::Fault).count() {
        0 => Ok(()),
        count => Err(output::Faults(count).into()),
    }
}

fn check_binary_variable(findings: &mut Findings, environment: &Environment) {
    if let Some(binary) = environment.var("BURSAR_BINARY") {
        findings
            .warning(format_args!("BURSAR_BINARY makes the hosts start {binary}"), "unset it, unless that is meant");
    }
}

fn check_settings(findings: &mut Findings, environment: &Environment) -> anyhow::Result<Option<Config>> {
    let loaded = bursar_config::load(environment, &std::env::current_dir()?);
    let Ok(loaded) = loaded.inspect_err(|error| findings.error(error)) else { return Ok(None) };
    let own = environment.paths().config_file;
    if !loaded.files.contains(&own) {
        findings.ok(format_args!("{} does not exist, and need not", own.display()));
    }
    loaded.files.iter().for_each(|file| findings.ok(file.display()));
    loaded.warnings.iter().for_each(|warning| findings.add(Status::Warning, warning, None));
    Ok(Some(loaded.config))
}

fn check_store(findings: &mut Findings, environment: &Environment) {
    let folder = environment.paths().data_dir;
    let nearest = folder.ancestors().find(|path| path.exists()).unwrap_or(&folder);
    if let Err(error) = tempfile::tempfile_in(nearest) {
        let detail =
            format!("nothing can be saved in {} ({}), so nothing is set aside", nearest.display(), error.kind());
        return findings.fault(detail, "check its permissions and the free space");
    }
    match Store::open_existing(&folder).and_then(|store| store.as_ref().map(Store::sessions).transpose()) {
        Ok(sessions) => {
            findings.ok(format_args!("{}; sessions: {}", folder.display(), sessions.map_or(0, |s| s.len())))
        }
        Err(error) => findings.add(Status::Fault, error, None),
    }
}

fn check_judges(findings: &mut Findings, config: &Config) {
    let panel = match crate::models::embedded_judge() {
        Ok(embedded) => Panel::new(config, embedded),
        Err(error) => return findings.fault(error, "unset BURSAR_MODELS"),
    };
    findings.ok(panel.describe());
    if panel.lacks_host() {
        let remedy = "run `/bursar test` in Pi or OpenCode V2; OpenCode V1 has no such client, and needs a key";
        return findings.warning("the host's own Jev client cannot be tried from here", remedy);
    }
    match panel.check() {
        Ok(_) if Job::ALL.into_iter().all(|job| config.judge_of(job) == JudgeName::Embedded) => {}
        Ok(outcome) => findings.ok(outcome),
        Err(outcome) => findings.add(Status::Fault, outcome, None),
    }
}

fn describe(findings: &[Finding]) -> String {
    const INDENT: &str = "\n           ";
    let mut lines = Vec::new();
    for group in findings.chunk_by(|one, other| one.subject == other.subject) {
        lines.push(group[0].subject.clone());
        for Finding { status, detail, remedy, .. } in group {
            let label = ["ok", "warning", "FAULT"][*status as usize];
            let remedy = remedy.as_ref().map_or(String::new(), |remedy| format!("{INDENT}remedy: {remedy}"));
            lines.push(format!("  {label:9}{}{remedy}", detail.replace('\n', INDENT)));
        }
    }
    lines.join("\n")
}
