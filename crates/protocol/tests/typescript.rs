//! The adapters' types and tables are generated from this crate; `UPDATE=1` rewrites them.

use bursar_protocol::effect::{ChildStart, Effect};
use bursar_protocol::model::{LongPromptPrice, Model, Price};
use bursar_protocol::surface;
use bursar_protocol::wire::*;
use std::{env, fs};
use ts_rs::TS;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../packages/client/src/protocol.generated.ts");

fn declare<T: TS>() -> String {
    format!("{}export {}", T::docs().unwrap_or_default(), T::decl(&ts_rs::Config::default()))
}

fn constant(name: &str, value: impl serde::Serialize) -> String {
    format!("export const {name} = {} as const;", serde_json::to_string_pretty(&value).expect("tables are plain data"))
}

#[test]
fn generated_typescript_is_current() {
    let parts = [
        "// Generated from crates/protocol by `UPDATE=1 cargo test -p bursar-protocol`.".into(),
        constant("PROTOCOL_VERSION", PROTOCOL_VERSION),
        constant("RECALL_TOOL", surface::RECALL_TOOL),
        constant("TOOLS", surface::tools()),
        constant("COMMANDS", surface::COMMANDS),
        declare::<Output>(),
        declare::<Request>(),
        declare::<Aside>(),
        declare::<HostQuestion>(),
        declare::<HostAnswer>(),
        declare::<Sync>(),
        declare::<Replacement>(),
        declare::<HostState>(),
        declare::<HostEvent>(),
        declare::<Opening>(),
        declare::<Format>(),
        declare::<ProviderError>(),
        declare::<ChildEnd>(),
        declare::<ChildOutcome>(),
        declare::<Effect>(),
        declare::<ChildStart>(),
        declare::<Model>(),
        declare::<Price>(),
        declare::<LongPromptPrice>(),
    ];
    let text: String = parts.join("\n\n").lines().map(|line| line.trim_end().to_owned() + "\n").collect();
    if env::var_os("UPDATE").is_some() {
        fs::write(FILE, &text).unwrap();
    }
    assert!(fs::read_to_string(FILE).unwrap() == text, "run `UPDATE=1 cargo test -p bursar-protocol`");
}
