//! The user's tiers, checked against the host's catalogue.

use super::{builtin, quota};
use crate::context::Context;
use crate::price::is_deepseek_peak;
use bursar_protocol::config::TierName;

#[derive(Default)]
pub struct Tier {
    /// Those that the host has, in order of preference.
    pub models: Vec<String>,
    /// Listed by the user, but not in the catalogue.
    pub missing: Vec<String>,
    pub aliases: Vec<String>,
    pub variant: Option<String>,
}

pub struct Tiers {
    tiers: [Tier; 4],
    pub built_in: bool,
}

impl Tiers {
    pub fn of(cx: &Context) -> Tiers {
        let listed = |name| {
            let tier = cx.config().tiers.get(name);
            tier.model.iter().chain(&tier.fallbacks)
        };
        let built_in =
            cx.view.model.provider() == builtin::PROVIDER && TierName::ALL.into_iter().flat_map(listed).count() == 0;
        let resolve = |name: TierName| {
            let settings = cx.config().tiers.get(name);
            if !settings.enabled {
                return Tier::default();
            }
            let mut tier =
                Tier { aliases: settings.aliases.clone(), variant: settings.variant.clone(), ..Tier::default() };
            for id in listed(name) {
                match cx.view.find(id) {
                    Some(model) => tier.models.push(model.id.clone()),
                    None => tier.missing.push(id.clone()),
                }
            }
            if built_in {
                let own = &builtin::TIERS[name as usize];
                let found = own.names.iter().flat_map(|n| builtin::versions(&cx.view.catalogue, builtin::PROVIDER, n));
                tier.models.extend(found.map(|model| model.id.clone()));
                tier.aliases.extend(own.aliases.iter().map(|alias| alias.to_string()));
            }
            tier
        };
        Tiers { tiers: TierName::ALL.map(resolve), built_in }
    }

    pub fn get(&self, name: TierName) -> &Tier {
        &self.tiers[name as usize]
    }

    pub fn is_empty(&self) -> bool {
        self.tiers.iter().all(|tier| tier.models.is_empty())
    }

    /// A model's tier: the lowest that it leads, else the lowest that lists it.
    pub fn rank(&self, model: &str) -> Option<TierName> {
        let place = |name: TierName| self.get(name).models.iter().position(|id| id.eq_ignore_ascii_case(model));
        TierName::ALL.into_iter().filter_map(|name| Some((place(name)? > 0, name))).min().map(|(_, name)| name)
    }

    /// The tier that has `word` as its name or an alias.
    pub fn named(&self, word: &str) -> Option<TierName> {
        let answers = |name: &TierName| {
            let aliases = self.get(*name).aliases.iter().map(String::as_str);
            aliases.chain([name.name()]).any(|alias| alias.eq_ignore_ascii_case(word))
        };
        TierName::ALL.into_iter().filter(|name| !self.get(*name).models.is_empty()).find(answers)
    }

    /// The tier's models that may be given a conversation now, best first.
    pub fn usable(&self, cx: &Context, name: TierName) -> Vec<String> {
        let consented = |id: &&String| !self.built_in || !builtin::trains_on_prompts(id) || **id == cx.view.host.model;
        let models = self.get(name).models.iter().filter(consented);
        let mut models: Vec<String> = models.filter(|id| quota::mark_on(cx, id).is_none()).cloned().collect();
        if is_deepseek_peak(cx.world.now) {
            models.sort_by_key(|id| id.contains("deepseek"));
        }
        models
    }

    /// The best usable model of `name`, or of the nearest tier below it.
    pub fn at_or_below(&self, cx: &Context, name: TierName) -> Option<String> {
        TierName::ALL[..=name as usize].iter().rev().find_map(|name| self.usable(cx, *name).into_iter().next())
    }

    pub fn warn_of_missing(&self, cx: &mut Context) {
        for name in TierName::ALL {
            for id in &self.get(name).missing {
                let text =
                    format!("`{id}` of tier {name} is not among the host's models and is skipped. Mend `tiers.{name}`");
                cx.warn(&format!("missing {id}"), text);
            }
        }
    }
}
