//! Maps the four levels onto those that a model really has.

use bursar_protocol::level::Level;
use bursar_protocol::model::Model;

/// The model's name for `level`: its own, else the next one up, else its highest. Never one that means no thinking.
pub fn rung(model: &Model, level: Level) -> Option<&str> {
    let thinking = || {
        let names = model.levels.iter().map(String::as_str).filter(|name| !matches!(*name, "off" | "none"));
        names.filter_map(|name| Some((name, Level::from_host(name)?)))
    };
    let own = thinking().find(|(name, _)| *name == level.name());
    let found = own.or_else(|| thinking().find(|(_, other)| *other >= level)).or_else(|| thinking().next_back());
    found.map(|(name, _)| name)
}

/// The level that asking for `level` really gives.
pub fn reached(model: &Model, level: Level) -> Level {
    rung(model, level).and_then(Level::from_host).unwrap_or(level)
}

/// The model's level that is most like one of another model's.
pub fn nearest<'m>(model: &'m Model, name: &str) -> Option<&'m str> {
    let same = model.levels.iter().map(String::as_str).find(|own| *own == name);
    same.or_else(|| rung(model, Level::from_host(name)?))
}

pub fn has_choice(model: &Model) -> bool {
    rung(model, Level::Low) != rung(model, Level::Xhigh)
}

/// A host that names no level runs the model's default, which is taken for medium.
pub fn current(model: &Model, name: Option<&str>) -> Level {
    name.and_then(Level::from_host).unwrap_or_else(|| reached(model, Level::Medium))
}

pub fn above(model: &Model, level: Level) -> Option<Level> {
    Level::ALL.into_iter().map(|other| reached(model, other)).find(|other| *other > level)
}

pub fn below(model: &Model, level: Level) -> Option<Level> {
    Level::ALL.into_iter().map(|other| reached(model, other)).rfind(|other| *other < level)
}
