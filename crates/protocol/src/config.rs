//! The settings of `bursar.jsonc`. The comments here are the schema's descriptions.

mod judges;

pub use judges::{Jev, JevProvider, Local, LocalServer, Readout, Secret, StandIn};

use crate::bounded::{Amount, Count, Share, Usd};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Config {
    /// The judge of every job that names none of its own.
    pub judge: JudgeName,
    /// Show a short notice for each change of course. Warnings are always shown.
    pub notices: bool,
    /// Decide and record, but change nothing in the host.
    pub shadow: bool,
    /// Let a project's own config choose the models of the tiers.
    pub allow_project_models: bool,
    /// The models that bursar may use. With none listed, only a session on OpenCode Go has tiers.
    pub tiers: Tiers,
    pub escalate: Escalate,
    pub compact: Compact,
    pub think: Think,
    /// The `jev` judge: System One, hosted or on a server of your own.
    pub jev: Jev,
    /// The `local` judge: a Jev-Style model on a server of your own.
    pub local: Local,
    pub log: Log,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum JudgeName {
    #[default]
    Embedded,
    Jev,
    Local,
}

/// The three things that bursar does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Job {
    Escalate,
    Compact,
    Think,
}

/// In rising order of strength.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TierName {
    Fast,
    Balanced,
    Strong,
    Long,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tiers {
    /// Mechanical or factual work; parallel children run here.
    pub fast: Tier,
    /// Bounded everyday work.
    pub balanced: Tier,
    /// Hard turns: bugs of unknown cause, design, concurrency, security.
    pub strong: Tier,
    /// Hard turns that span the repository or take hours.
    pub long: Tier,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tier {
    /// Whether the tier is used.
    pub enabled: bool,
    /// `provider/model`, as the host lists it.
    pub model: Option<String>,
    /// Tried in order when the model is missing or out of quota.
    pub fallbacks: Vec<String>,
    /// More names for "use NAME" in a prompt. The tier's own name always works.
    pub aliases: Vec<String>,
    /// The thinking level or variant of this tier's children, as the host names it.
    pub variant: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Escalate {
    /// Hand hard turns to a strong child and mechanical subtasks to cheap ones.
    pub enabled: bool,
    /// The judge of difficulty, if not the common one.
    pub judge: Option<JudgeName>,
    /// How far a remote judge's probabilities for hard and easy must be apart; nearer than this is `unsure`.
    pub min_confidence: Share,
    /// The tier that a new session starts on.
    pub parent_tier: TierName,
    /// The tiers that a hard turn may go to.
    pub escalate_on: Vec<TierName>,
    /// The same reasoning failure, or the same call with the same result, this often in a task escalates it.
    pub repeat_limit: Count<2, 100>,
    /// Children started or resumed in one session.
    pub max_child_starts: Count<0, 10_000>,
    /// USD that the children of one session may spend together.
    pub max_child_usd: Usd,
    /// Model requests in one run of a child.
    pub max_child_steps: Count<1, 10_000>,
    /// A child that shows no activity for this many seconds is stopped.
    pub child_idle_seconds: Count<1, 86_400>,
    /// Children at work at once; more wait their turn.
    pub max_concurrent_children: Count<1, 10>,
    /// Old tool output is set aside until reading the hand-over costs the child at most this many USD.
    pub max_handover_usd: Usd,
    /// Hours that a model out of quota is left alone, where the provider gives no reset time.
    pub quota_cooldown_hours: Amount<168>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Compact {
    /// Set old tool output aside, where it can be recalled.
    pub enabled: bool,
    /// The judge of what to keep, if not the common one.
    pub judge: Option<JudgeName>,
    /// What stands in when a remote judge gives no ranking.
    pub on_judge_failure: StandIn,
    /// The share of old tool output that a prune keeps, markers included.
    pub keep: Share,
    /// How many of the newest tool outputs always stay whole.
    pub pin: Count<0, 1000>,
    /// Prune whenever the saving should repay the lost cache, and not only at the host's compaction.
    pub proactive: bool,
    /// Such a prune also sets aside the text of old edits and writes, which the files now hold.
    pub old_edits: bool,
    /// On Claude, such a prune also leaves out the thinking of finished tasks. That cannot be recalled.
    pub old_thinking: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Think {
    /// Let the thinking level follow the task.
    pub enabled: bool,
    /// The judge of levels and failures, if not the common one.
    pub judge: Option<JudgeName>,
    /// Steps up in one task.
    pub max_steps_up: Count<0, 100>,
    /// Steps down in one task.
    pub max_steps_down: Count<0, 100>,
    /// Clean requests in a row before a step down; twice as many allow a level below the task's first.
    pub stable_steps: Count<1, 100>,
    /// Requests after a change in which the level does not step down.
    pub pin_steps: Count<0, 100>,
    /// Seconds between questions to a remote judge. A new reasoning failure does not wait.
    pub judge_interval_seconds: Count<0, 3600>,
    /// USD of lost cache that a step up may cost.
    pub max_raise_usd: Usd,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Log {
    /// Record each decision, for `bursar log`.
    pub enabled: bool,
    /// Record the start of each prompt beside its decision.
    pub prompts: bool,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            judge: JudgeName::Embedded,
            notices: true,
            shadow: false,
            allow_project_models: false,
            tiers: Tiers::default(),
            escalate: Escalate::default(),
            compact: Compact::default(),
            think: Think::default(),
            jev: Jev::default(),
            local: Local::default(),
            log: Log::default(),
        }
    }
}

impl Default for Tier {
    fn default() -> Tier {
        Tier { enabled: true, model: None, fallbacks: Vec::new(), aliases: Vec::new(), variant: None }
    }
}

impl Default for Escalate {
    fn default() -> Escalate {
        Escalate {
            enabled: true,
            judge: None,
            min_confidence: Amount(0.3),
            parent_tier: TierName::Fast,
            escalate_on: vec![TierName::Strong, TierName::Long],
            repeat_limit: Count(3),
            max_child_starts: Count(30),
            max_child_usd: Amount(5.0),
            max_child_steps: Count(150),
            child_idle_seconds: Count(300),
            max_concurrent_children: Count(3),
            max_handover_usd: Amount(0.5),
            quota_cooldown_hours: Amount(5.0),
        }
    }
}

impl Default for Compact {
    fn default() -> Compact {
        Compact {
            enabled: true,
            judge: None,
            on_judge_failure: StandIn::Embedded,
            keep: Amount(0.25),
            pin: Count(2),
            proactive: true,
            old_edits: true,
            old_thinking: true,
        }
    }
}

impl Default for Think {
    fn default() -> Think {
        Think {
            enabled: true,
            judge: None,
            max_steps_up: Count(2),
            max_steps_down: Count(2),
            stable_steps: Count(2),
            pin_steps: Count(1),
            judge_interval_seconds: Count(15),
            max_raise_usd: Amount(0.1),
        }
    }
}

impl Default for Log {
    fn default() -> Log {
        Log { enabled: true, prompts: false }
    }
}

impl Config {
    pub fn enables(&self, job: Job) -> bool {
        [self.escalate.enabled, self.compact.enabled, self.think.enabled][job as usize]
    }

    pub fn judge_of(&self, job: Job) -> JudgeName {
        [self.escalate.judge, self.compact.judge, self.think.judge][job as usize].unwrap_or(self.judge)
    }
}

impl JudgeName {
    pub const ALL: [JudgeName; 3] = [JudgeName::Embedded, JudgeName::Jev, JudgeName::Local];

    pub fn name(self) -> &'static str {
        ["embedded", "jev", "local"][self as usize]
    }
}

impl Job {
    pub const ALL: [Job; 3] = [Job::Escalate, Job::Compact, Job::Think];

    pub fn name(self) -> &'static str {
        ["escalate", "compact", "think"][self as usize]
    }
}

impl TierName {
    pub const ALL: [TierName; 4] = [TierName::Fast, TierName::Balanced, TierName::Strong, TierName::Long];

    pub fn name(self) -> &'static str {
        ["fast", "balanced", "strong", "long"][self as usize]
    }
}

impl Tiers {
    pub fn get(&self, name: TierName) -> &Tier {
        [&self.fast, &self.balanced, &self.strong, &self.long][name as usize]
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Display for TierName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
