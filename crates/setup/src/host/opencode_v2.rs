//! V2's commands answer before its plugins have loaded, so a private server is asked instead.

use super::process::{DEADLINE, Running};
use super::{OWN_COMMAND, Survey, items, model};
use serde_json::Value;
use std::error::Error;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;

const SERVE: [&str; 6] = ["serve", "--stdio", "--hostname", "127.0.0.1", "--port", "0"];

pub(super) fn survey(program: &Path) -> Result<Survey, String> {
    ask(program).map_err(|error| format!("`{} serve` failed ({error})", program.display()))
}

fn ask(program: &Path) -> Result<Survey, Box<dyn Error>> {
    let password = format!("{:x}{:x}", getrandom::u64()?, getrandom::u64()?);
    let mut command = Command::new(program);
    command.args(SERVE).env("OPENCODE_PASSWORD", &password).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = Running::start(&mut command)?;
    let port = port_of(&mut server).ok_or("it did not start")?;
    let agent = ureq::Agent::config_builder().proxy(None).timeout_global(Some(DEADLINE)).build().new_agent();
    let get = |path: &str| -> Result<Value, Box<dyn Error>> {
        let response = agent.get(format!("http://opencode:{password}@127.0.0.1:{port}/api/{path}")).call()?;
        Ok(serde_json::from_reader::<_, Value>(BufReader::new(response.into_body().into_reader()))?["data"].take())
    };
    // This one waits for the plugins, so it comes first.
    let models = items(&get("model")?).filter_map(model).collect();
    Ok(Survey {
        models,
        default_model: get("model/default").ok().and_then(|entry| model(&entry)).map(|model| model.id),
        has_plugin: items(&get("command")?).any(|command| command["name"] == OWN_COMMAND),
    })
}

fn port_of(server: &mut Running) -> Option<u16> {
    let lines = BufReader::new(server.child.stdout.take()?).lines().map_while(Result::ok);
    let (sender, receiver) = mpsc::channel();
    let port = |line: String| {
        let announcement: Value = serde_json::from_str(&line).ok()?;
        announcement["url"].as_str()?.trim_end_matches('/').rsplit(':').next()?.parse().ok()
    };
    std::thread::spawn(move || lines.filter_map(port).try_for_each(|port| sender.send(port)));
    receiver.recv_timeout(DEADLINE).ok()
}
