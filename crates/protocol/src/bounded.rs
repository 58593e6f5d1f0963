//! Numbers that can only hold a sensible value.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Count<const MIN: u32, const MAX: u32>(pub u32);

/// A number from 0 to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Amount<const MAX: u32>(pub f64);

pub type Share = Amount<1>;
pub type Usd = Amount<100_000>;

impl<const MIN: u32, const MAX: u32> TryFrom<f64> for Count<MIN, MAX> {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        let fits = value.fract() == 0.0 && (f64::from(MIN)..=f64::from(MAX)).contains(&value);
        fits.then_some(Count(value as u32)).ok_or_else(|| format!("{value} is not a whole number from {MIN} to {MAX}"))
    }
}

impl<const MAX: u32> TryFrom<f64> for Amount<MAX> {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        let fits = (0.0..=f64::from(MAX)).contains(&value);
        fits.then_some(Amount(value)).ok_or_else(|| format!("{value} is not a number from 0 to {MAX}"))
    }
}

impl<const MIN: u32, const MAX: u32> JsonSchema for Count<MIN, MAX> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Count{MIN}To{MAX}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "integer", "minimum": MIN, "maximum": MAX })
    }
}

impl<const MAX: u32> JsonSchema for Amount<MAX> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("AmountTo{MAX}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "number", "minimum": 0, "maximum": MAX })
    }
}
