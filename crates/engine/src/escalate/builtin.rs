//! The tiers of OpenCode Go. It is a flat subscription, so they need no consent to spend.

use bursar_protocol::model::Model;

pub const PROVIDER: &str = "opencode-go";

pub struct BuiltInTier {
    /// In order of preference. `#` stands for a version, so that a model's successor takes its place.
    pub names: &'static [&'static str],
    pub aliases: &'static [&'static str],
}

/// Fast, balanced, strong and long. One cold child on a long-tier model takes a large part of an allowance.
pub const TIERS: [BuiltInTier; 4] = [
    BuiltInTier {
        names: &["muse-ember-#", "muse-spark-#", "muse-spark-#-contributor", "glm-#-flash", "mimo-v#-flash", "mimo-v#"],
        aliases: &["flash", "muse"],
    },
    BuiltInTier { names: &["mimo-v#-flash", "mimo-v#", "deepseek-v#-flash", "qwen#-plus"], aliases: &[] },
    BuiltInTier { names: &["gpt-#-luna", "kimi-k#-code", "kimi-k#-pro", "qwen#-plus"], aliases: &["luna"] },
    BuiltInTier { names: &[], aliases: &[] },
];

/// The provider's models that fit `name`, newest first.
pub fn versions<'m>(catalogue: &'m [Model], provider: &str, name: &str) -> Vec<&'m Model> {
    let (before, after) = name.split_once('#').unwrap_or((name, ""));
    let version = |model: &Model| -> Option<Vec<u32>> {
        let text = model.id.strip_prefix(provider)?.strip_prefix('/')?.strip_prefix(before)?.strip_suffix(after)?;
        // A date marks a snapshot, which is no newer than its model.
        text.split(['.', '-']).map(|part| part.parse().ok().filter(|number| *number < 1000)).collect()
    };
    let mut found: Vec<_> = catalogue.iter().filter_map(|model| Some((version(model)?, model))).collect();
    found.sort_by(|a, b| b.0.cmp(&a.0));
    found.into_iter().map(|(_, model)| model).collect()
}

/// Such models are paid for with the user's prompts.
pub fn trains_on_prompts(id: &str) -> bool {
    id.contains("contributor") || is_free(id)
}

pub fn is_free(id: &str) -> bool {
    id.ends_with("-free") || id.ends_with(":free")
}
