//! The settings as a flat list, derived from the schema so that a new field needs no code here.

use crate::ConfigError;
use bursar_protocol::config::Config;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
use std::sync::LazyLock;

static SETTINGS: LazyLock<Vec<Setting>> = LazyLock::new(|| {
    let mut settings = Vec::new();
    collect("", &schema(), &mut settings);
    settings
});

#[derive(Debug)]
pub struct Setting {
    /// Dotted, as `compact.keep`.
    pub key: String,
    pub description: String,
    folded: String,
    kind: Kind,
    nullable: bool,
}

#[derive(Debug)]
enum Kind {
    Switch,
    Number { whole: bool, range: Option<(f64, f64)> },
    Choice(Vec<String>),
    Text,
    Model,
    List(Box<Kind>),
}

/// The JSON Schema of `bursar.jsonc`.
pub fn schema() -> Value {
    let generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    generator.into_root_schema_for::<Config>().to_value()
}

impl Setting {
    pub fn all() -> &'static [Setting] {
        &SETTINGS
    }

    /// The setting of this name, in any letter case and with any separators.
    pub fn find(name: &str) -> Option<&'static Setting> {
        let folded = fold(name);
        Setting::all().iter().find(|setting| setting.folded == folded)
    }

    /// As `find`, with an error that names the near match.
    pub fn named(name: &str) -> Result<&'static Setting, ConfigError> {
        Setting::find(name).ok_or_else(|| ConfigError::new(format!("`{name}`"), "no such setting", suggestion(name)))
    }

    /// The settings of a section such as `tiers.fast`.
    pub fn under(section: &str) -> impl Iterator<Item = &'static Setting> {
        let section = fold(section);
        let holds = move |key: &str| key.match_indices('.').any(|(at, _)| fold(&key[..at]) == section);
        Setting::all().iter().filter(move |setting| holds(&setting.key))
    }

    /// The variable that overrides it, as `BURSAR_ESCALATE_MAX_CHILD_USD`.
    pub fn variable(&self) -> String {
        let words = self.key.split('.').flat_map(|part| part.as_bytes().chunk_by(|_, next| !next.is_ascii_uppercase()));
        words.fold("BURSAR".into(), |name, word| format!("{name}_{}", String::from_utf8_lossy(word).to_uppercase()))
    }

    pub fn is_secret(&self) -> bool {
        self.folded.ends_with("key")
    }

    /// Its value in a serialised `Config`.
    pub fn value_in<'a>(&self, config: &'a Value) -> &'a Value {
        self.key.split('.').fold(config, |section, name| &section[name])
    }

    /// A value as it may be printed: a key only shows that it is set.
    pub fn shown(&self, value: &Value) -> Value {
        match value {
            Value::Null => Value::Null,
            Value::Number(_) if !self.is_secret() => self.kind.read(value).unwrap_or_else(|| value.clone()),
            _ if self.is_secret() => json!("(set)"),
            // An address can carry a key before its host or in its query.
            Value::String(text) => match text.split_once("://") {
                Some((scheme, rest)) => {
                    let rest = rest.split(['?', '#']).next().unwrap_or(rest);
                    json!(format!("{scheme}://{}", rest.rsplit('@').next().unwrap_or(rest)))
                }
                None => value.clone(),
            },
            _ => value.clone(),
        }
    }

    /// What it takes, in words.
    pub fn expected(&self) -> String {
        self.kind.expected()
    }

    /// The value in its one proper spelling, or what is wrong with it. Text stands for a value of any kind.
    pub fn check(&self, value: &Value, place: &str) -> Result<Value, ConfigError> {
        let refuse = |problem: String| ConfigError::new(place, problem, format_args!("write {}", self.expected()));
        let blank = value.as_str().is_some_and(|text| matches!(text.trim(), "" | "null"));
        let proper =
            if self.nullable && (blank || value.is_null()) { Some(Value::Null) } else { self.kind.read(value) };
        let proper = proper.ok_or_else(|| match self.is_secret() {
            true => refuse(format!("`{}` cannot take that value", self.key)),
            false => refuse(format!("`{}` cannot be {:.80}", self.key, self.shown(value).to_string())),
        })?;
        // The types have the last word: they may ask more than their schema says.
        let mut alone = Value::Null;
        self.put(&mut alone, proper.clone());
        serde_json::from_value::<Config>(alone).map_err(|error| refuse(format!("`{}`: {error}", self.key)))?;
        Ok(proper)
    }

    pub(crate) fn put(&self, config: &mut Value, value: Value) {
        *self.key.split('.').fold(config, |section, name| &mut section[name]) = value;
    }
}

impl Kind {
    fn of(key: &str, schema: &Value) -> Kind {
        let choices: Vec<_> = stated(schema, "enum").into_iter().chain(stated(schema, "const")).collect();
        let choices: Vec<_> = choices.iter().filter_map(|choice| choice.as_str().map(String::from)).collect();
        let bound = |name| stated(schema, name).first()?.as_f64();
        match stated(schema, "type").first().and_then(|name| name.as_str()) {
            _ if !choices.is_empty() => Kind::Choice(choices),
            Some("boolean") => Kind::Switch,
            Some(name @ ("integer" | "number")) => {
                Kind::Number { whole: name == "integer", range: bound("minimum").zip(bound("maximum")) }
            }
            Some("array") => Kind::List(Box::new(Kind::of(key, &schema["items"]))),
            _ if key.starts_with("tiers.") && (key.ends_with(".model") || key.ends_with(".fallbacks")) => Kind::Model,
            _ => Kind::Text,
        }
    }

    fn read(&self, value: &Value) -> Option<Value> {
        let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
        match self {
            Kind::Switch => match text.to_lowercase().as_str() {
                "true" | "on" | "yes" | "1" => Some(json!(true)),
                "false" | "off" | "no" | "0" => Some(json!(false)),
                _ => None,
            },
            Kind::Number { whole, range } => {
                let (least, most) = range.unwrap_or((f64::MIN, f64::MAX));
                let number = text.parse::<f64>().ok().filter(|number| (least..=most).contains(number))?;
                if number.fract() == 0.0 { Some(json!(number as i64)) } else { (!whole).then(|| json!(number)) }
            }
            Kind::Choice(choices) => choices.iter().find(|choice| choice.eq_ignore_ascii_case(&text)).map(|c| json!(c)),
            Kind::Text => value.is_string().then(|| json!(text)),
            Kind::Model => {
                let (provider, name) = text.split_once('/')?;
                (value.is_string() && !provider.is_empty() && !name.is_empty()).then(|| json!(text))
            }
            Kind::List(item) => match value {
                Value::Array(values) => values.iter().map(|value| item.read(value)).collect(),
                Value::String(_) => {
                    let parts = text.trim_matches(['[', ']']).split(',').map(|part| part.trim().trim_matches('"'));
                    parts.filter(|part| !part.is_empty()).map(|part| item.read(&json!(part))).collect()
                }
                _ => None,
            },
        }
    }

    fn expected(&self) -> String {
        match self {
            Kind::Switch => "`true` or `false`".into(),
            Kind::Number { whole, range } => {
                let range = range.map_or(String::new(), |(least, most)| format!(" from {least} to {most}"));
                format!("a {}number{range}", if *whole { "whole " } else { "" })
            }
            Kind::Choice(choices) => format!("one of `{}`", choices.join("`, `")),
            Kind::Text => "text".into(),
            Kind::Model => "`provider/model`".into(),
            Kind::List(item) => format!("a list, each {}", item.expected()),
        }
    }
}

/// A name without what people vary: letter case and separators.
pub(crate) fn fold(name: &str) -> String {
    name.chars().filter(|c| !matches!(c, '.' | '_' | '-' | ' ')).map(|c| c.to_ascii_lowercase()).collect()
}

/// The key or section that a name nearly spells, or the key that it spells without its section.
pub(crate) fn near_match(name: &str) -> Option<&'static str> {
    let (folded, last) = (fold(name), fold(name.rsplit('.').next()?));
    let keys = || Setting::all().iter().map(|setting| setting.key.as_str());
    let names = keys().flat_map(|key| key.match_indices('.').map(|(at, _)| &key[..at]).chain([key]));
    let short = (folded.len() < 100).then_some(&folded)?;
    let (distance, nearest) = names.map(|key| (strsim::osa_distance(short, &fold(key)), key)).min()?;
    let misplaced = || keys().find(|key| key.rsplit('.').next().is_some_and(|name| fold(name) == last));
    (distance <= (last.len() / 3).clamp(1, 3)).then_some(nearest).or_else(misplaced)
}

pub(crate) fn suggestion(name: &str) -> String {
    match (Setting::under(name).next(), near_match(name)) {
        (Some(first), _) => format!("name one of its settings, such as `{}`", first.key),
        (None, Some(near)) => format!("did you mean `{near}`?"),
        (None, None) => "`bursar config get` lists the settings".into(),
    }
}

fn collect(key: &str, schema: &Value, settings: &mut Vec<Setting>) {
    if let Some(properties) = schema["properties"].as_object() {
        for (name, property) in properties {
            collect(format!("{key}.{name}").trim_start_matches('.'), property, settings);
        }
        return;
    }
    settings.push(Setting {
        key: key.into(),
        description: schema["description"].as_str().unwrap_or_default().replace('\n', " "),
        folded: fold(key),
        kind: Kind::of(key, schema),
        nullable: stated(schema, "type").contains(&&json!("null")),
    });
}

/// What a schema or any of its alternatives gives for a keyword.
fn stated<'a>(schema: &'a Value, keyword: &str) -> Vec<&'a Value> {
    let listed = |name| match &schema[name] {
        Value::Null => &[],
        Value::Array(values) => values.as_slice(),
        value => std::slice::from_ref(value),
    };
    let alternatives = listed("anyOf").iter().chain(listed("oneOf"));
    listed(keyword).iter().chain(alternatives.flat_map(|schema| stated(schema, keyword))).collect()
}
