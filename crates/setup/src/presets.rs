//! Tiers to propose, from the models that the user's hosts really have.

use crate::host::Survey;
use bursar_config::{Assignment, ConfigError};
use bursar_engine::escalate::builtin::{self, BuiltInTier, trains_on_prompts};
use bursar_protocol::config::{Config, TierName};
use bursar_protocol::model::Model;
use serde_json::json;

/// A model and two fallbacks.
const MAX_MODELS: usize = 3;

/// One vendor's models for the fast, balanced and strong tiers.
struct Family {
    /// The hosts' names for the vendor. A subscription comes before a key that is billed by the token.
    providers: &'static [&'static str],
    tiers: &'static [BuiltInTier],
}

const GO: Family = Family { providers: &[builtin::PROVIDER], tiers: &builtin::TIERS };
const CLAUDE: Family = Family {
    providers: &["anthropic"],
    tiers: &[
        BuiltInTier { names: &["claude-haiku-#"], aliases: &["haiku"] },
        BuiltInTier { names: &["claude-sonnet-#"], aliases: &["sonnet"] },
        BuiltInTier { names: &["claude-opus-#"], aliases: &["opus"] },
    ],
};
const CODEX: Family = Family {
    providers: &["openai-codex", "openai"],
    tiers: &[
        BuiltInTier { names: &["gpt-#-luna"], aliases: &["luna"] },
        BuiltInTier { names: &["gpt-#-terra"], aliases: &["terra"] },
        BuiltInTier { names: &["gpt-#-sol"], aliases: &["sol"] },
    ],
};

pub struct Preset {
    pub name: &'static str,
    pub title: &'static str,
    everyday: Family,
    /// Leads the strong tier in a mix.
    hard: Option<Family>,
}

pub static PRESETS: [Preset; 5] = [
    Preset { name: "go", title: "OpenCode Go, a flat subscription", everyday: GO, hard: None },
    Preset { name: "claude", title: "Claude", everyday: CLAUDE, hard: None },
    Preset { name: "codex", title: "Codex", everyday: CODEX, hard: None },
    Preset { name: "go+claude", title: "OpenCode Go, and Claude for hard turns", everyday: GO, hard: Some(CLAUDE) },
    Preset { name: "go+codex", title: "OpenCode Go, and Codex for hard turns", everyday: GO, hard: Some(CODEX) },
];

pub struct Proposal {
    pub preset: &'static Preset,
    /// Fast, balanced and strong.
    pub tiers: [ProposedTier; 3],
    /// A parent that is left out because its maker trains on prompts.
    pub training_parent: Option<Model>,
}

pub struct ProposedTier {
    pub name: TierName,
    /// The model, then its fallbacks.
    pub models: Vec<Model>,
    aliases: Vec<&'static str>,
}

/// The presets that these hosts can run. The first is the one to take unasked: never a mix, and if possible of the
/// provider that the user is already on.
pub fn proposals(surveys: &[Survey]) -> Vec<Proposal> {
    let mut proposals: Vec<_> = PRESETS.iter().filter_map(|preset| preset.propose(surveys)).collect();
    let in_use: Vec<_> =
        surveys.iter().filter_map(|survey| survey.default_model.as_deref()?.split('/').next()).collect();
    let is_new = |preset: &Preset| !preset.everyday.providers.iter().any(|provider| in_use.contains(provider));
    proposals.sort_by_key(|proposal| (proposal.preset.is_mix(), is_new(proposal.preset)));
    proposals
}

impl Preset {
    pub fn is_mix(&self) -> bool {
        self.hard.is_some()
    }

    fn propose(&'static self, surveys: &[Survey]) -> Option<Proposal> {
        let mut tiers =
            [TierName::Fast, TierName::Balanced, TierName::Strong].map(|name| self.everyday.tier(name, surveys));
        if let Some(family) = &self.hard {
            let mut lead = Some(family.tier(TierName::Strong, surveys)).filter(|tier| !tier.models.is_empty())?;
            lead.models.append(&mut tiers[2].models);
            tiers[2] = lead;
        }
        let mut parents = surveys.iter().flat_map(|survey| self.everyday.candidates(TierName::Fast, survey)).flatten();
        let is_offered = !tiers[0].models.iter().any(|model| trains_on_prompts(&model.id));
        let training_parent = parents.find(|model| is_offered && trains_on_prompts(&model.id)).cloned();
        let is_whole = !tiers[0].models.is_empty() && !tiers[2].models.is_empty();
        is_whole.then_some(Proposal { preset: self, tiers, training_parent })
    }
}

impl Family {
    /// One file serves all hosts, so the models that they share come first, each in its newest version. A host's
    /// default model is added, since a session on a model in no tier is never escalated.
    fn tier(&self, name: TierName, surveys: &[Survey]) -> ProposedTier {
        let by_host = surveys.iter().map(|survey| (survey, self.candidates(name, survey)));
        let by_host: Vec<_> = by_host.filter(|(_, candidates)| !candidates.is_empty()).collect();
        let is_private = |model: &&&Model| !trains_on_prompts(&model.id);
        let is_shared =
            |model: &&&Model| by_host.iter().all(|(survey, _)| survey.models.iter().any(|own| own.id == model.id));
        let newest_shared =
            |versions: &Vec<&Model>| versions.iter().filter(is_private).find(is_shared).map(|&model| model.clone());
        let first_host = by_host.iter().take(1).flat_map(|(_, candidates)| candidates);
        let mut models: Vec<Model> = first_host.filter_map(newest_shared).take(MAX_MODELS).collect();
        let none_is_shared = models.is_empty();
        for (survey, candidates) in &by_host {
            let own = candidates.iter().flatten().find(is_private).filter(|_| none_is_shared);
            let in_use = candidates.iter().flatten().find(|model| survey.default_model.as_ref() == Some(&model.id));
            for &model in own.into_iter().chain(in_use) {
                if !models.iter().any(|known| known.id == model.id) {
                    models.push(model.clone());
                }
            }
        }
        ProposedTier { name, models, aliases: self.tiers[name as usize].aliases.to_vec() }
    }

    /// For each of the tier's names that the host has, its versions from the newest down.
    fn candidates<'s>(&self, name: TierName, survey: &'s Survey) -> Vec<Vec<&'s Model>> {
        let versions = |pattern: &&str| {
            let of_provider = |provider: &&str| builtin::versions(&survey.models, provider, pattern);
            self.providers.iter().map(of_provider).find(|versions| !versions.is_empty())
        };
        self.tiers[name as usize].names.iter().filter_map(versions).collect()
    }
}

impl Proposal {
    pub fn accept_training_parent(&mut self) {
        self.tiers[0].models.splice(0..0, self.training_parent.take());
    }

    /// Its settings, and defaults in place of whatever else the user's `own` say about tiers.
    pub fn assignments(&self, own: &[Assignment]) -> Result<Vec<Assignment>, ConfigError> {
        let mut assignments = Vec::new();
        for ProposedTier { name, models, aliases } in &self.tiers {
            let ids: Vec<_> = models.iter().map(|model| &model.id).collect();
            let Some((model, fallbacks)) = ids.split_first() else { continue };
            for (field, value) in
                [("model", json!(model)), ("fallbacks", json!(fallbacks)), ("aliases", json!(aliases))]
            {
                if value != json!([]) {
                    assignments.push(Assignment::new(&format!("tiers.{name}.{field}"), &value, self.preset.name)?);
                }
            }
        }
        let defaults = json!(Config::default());
        for old in own.iter().filter(|old| old.setting.key.starts_with("tiers.")) {
            if !assignments.iter().any(|new| new.setting.key == old.setting.key) {
                assignments.push(Assignment { value: old.setting.value_in(&defaults).clone(), ..old.clone() });
            }
        }
        Ok(assignments)
    }
}
