//! What `bursar doctor` finds out about the hosts.

use crate::host::{self, Host, Survey};
use crate::plugin::{Plugin, State};
use crate::registered::Registered;
use crate::site::Site;
use bursar_config::{ConfigError, Environment};
use bursar_engine::escalate::builtin;
use bursar_protocol::config::{Config, TierName};
use serde::Serialize;
use std::fmt::Display;

#[derive(Serialize)]
pub struct Finding {
    pub subject: String,
    pub status: Status,
    pub detail: String,
    pub remedy: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Warning,
    Fault,
}

#[derive(Default)]
pub struct Findings {
    pub list: Vec<Finding>,
    subject: String,
}

impl Findings {
    /// Names what the next findings are about.
    pub fn about(&mut self, subject: impl Display) -> &mut Findings {
        self.subject = subject.to_string();
        self
    }

    pub fn ok(&mut self, detail: impl Display) {
        self.add(Status::Ok, detail, None);
    }

    pub fn warning(&mut self, detail: impl Display, remedy: impl Display) {
        self.add(Status::Warning, detail, Some(remedy.to_string()));
    }

    pub fn fault(&mut self, detail: impl Display, remedy: impl Display) {
        self.add(Status::Fault, detail, Some(remedy.to_string()));
    }

    pub fn error(&mut self, error: &ConfigError) {
        self.fault(format_args!("{}: {}", error.place, error.problem), &error.remedy);
    }

    /// For a `detail` that may state its own remedy.
    pub fn add(&mut self, status: Status, detail: impl Display, remedy: Option<String>) {
        self.list.push(Finding { subject: self.subject.clone(), status, detail: detail.to_string(), remedy });
    }

    /// Starts each host. `config` is absent where the settings do not load.
    pub fn check_hosts(&mut self, sites: &[Site], config: Option<&Config>, environment: &Environment) {
        let hosts = host::find(sites, environment);
        if hosts.is_empty() {
            let names: Vec<_> = sites.iter().map(Site::to_string).collect();
            let detail = format!("no {} is on the PATH", names.join(" or "));
            self.about("Hosts").fault(detail, "install a host, or add its folder to the PATH");
        }
        for (host, survey) in hosts.iter().zip(host::survey(&hosts, environment)) {
            self.about(host).ok(host.program.display());
            if host.version < host.tested_version() {
                let tested = Host { version: host.tested_version(), ..host.clone() };
                self.warning(format_args!("bursar is tested with {tested}, which is newer"), "update the host");
            }
            if let Err(error) = self.check_plugin(host, survey.as_ref().ok(), environment) {
                self.error(&error);
            }
            match (survey, config) {
                (Err(problem), _) => self.fault(problem, "run that command to see why"),
                (Ok(survey), Some(config)) if config.escalate.enabled => self.check_tiers(&survey, config),
                _ => {}
            }
        }
    }

    fn check_plugin(
        &mut self,
        host: &Host,
        survey: Option<&Survey>,
        environment: &Environment,
    ) -> Result<(), ConfigError> {
        let plugin = Plugin::at(host.site(), environment)?;
        let registered = Registered::at(host.site(), environment)?;
        let entry = plugin.entry();
        let (entry, name) = (entry.display(), host.site().name());
        let install = format!("run `bursar install --host {name}`");
        match (plugin.state(), &registered.package_in, survey.map(|survey| survey.has_plugin)) {
            (State::Current | State::Stale, Some(file), _) => self.fault(
                format_args!("the plugin is there twice: as {entry}, and as a package in {}", file.display()),
                format_args!("run `bursar uninstall --host {name}`, or remove the package"),
            ),
            (State::Stale, ..) => self.fault(format_args!("{entry} is not this binary's plugin"), &install),
            (_, _, Some(true)) => self.ok("the plugin loads"),
            (State::Absent | State::Foreign, None, _) => self.fault("the plugin is not installed", &install),
            (_, _, Some(false)) if host.site() == Site::Pi => {
                self.fault("the plugin is installed but does not load", "switch it on with `pi config`");
            }
            (_, _, Some(false)) => self.fault(
                "the plugin is installed but does not load",
                "start OpenCode with `--print-logs` to see why, and check that its config does not switch bursar off",
            ),
            (_, _, None) => {}
        }
        for name in registered.older.iter().flat_map(|(_, entries)| entries).filter_map(|entry| entry.older_name()) {
            self.fault(format_args!("{name} is still on, and does the same job"), &install);
        }
        for file in &registered.older_files {
            self.fault(format_args!("{} is an older plugin that does the same job", file.display()), "move it away");
        }
        Ok(())
    }

    fn check_tiers(&mut self, survey: &Survey, config: &Config) {
        let has = |id: &&String| survey.models.iter().any(|model| model.id.eq_ignore_ascii_case(id));
        let mut in_tiers = Vec::new();
        for name in TierName::ALL {
            let tier = config.tiers.get(name);
            let listed = tier.model.iter().chain(&tier.fallbacks).filter(|_| tier.enabled);
            let (found, missing): (Vec<_>, Vec<_>) = listed.partition(has);
            if !missing.is_empty() {
                let ids: Vec<_> = missing.iter().map(|id| id.as_str()).collect();
                let status = if found.is_empty() { Status::Fault } else { Status::Warning };
                let remedy = format!("sign in to that provider in this host, or mend `tiers.{name}`");
                self.add(status, format_args!("tier {name}: the host has no {}", ids.join(", ")), Some(remedy));
            }
            found.first().into_iter().for_each(|id| self.ok(format_args!("tier {name}: {id}")));
            in_tiers.extend(found.into_iter().chain(missing));
        }
        let is_untiered = |model: &&String| !in_tiers.iter().any(|id| id.eq_ignore_ascii_case(model));
        if in_tiers.is_empty() && survey.models.iter().any(|model| model.provider() == builtin::PROVIDER) {
            self.ok("sessions on OpenCode Go have the built-in tiers");
        } else if in_tiers.is_empty() {
            self.warning("there are no tiers, so no turn is escalated", "run `bursar install`, or set `tiers`");
        } else if let Some(model) = survey.default_model.as_ref().filter(is_untiered) {
            let detail = format!("its default model, {model}, is in no tier, so a session on it is not escalated");
            self.warning(detail, "pick a tier's model in the host, or add this one to a tier");
        }
    }
}
