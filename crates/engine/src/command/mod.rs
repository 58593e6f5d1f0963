//! The slash commands. None costs a provider request or reaches the model.

mod describe;
mod marks;

pub(crate) use describe::status_line;

use crate::context::Context;
use crate::session::State;
use crate::text::one_line;
use bursar_protocol::config::Job;
use bursar_protocol::surface::COMMANDS;

const HELP: &str = "\
/bursar status              the judge, the parent, the tiers and the level
/bursar explain             the latest decision of each job, and why
/bursar on|off [job]        escalate, compact or think; all if none is named; for this session
/bursar quota               models that are out of quota
/bursar exhausted <tier|provider/model> [hours]
/bursar reset [tier|provider/model]
/bursar report              what this session has cost
/bursar log                 the last five decisions
/bursar test                make one real call to the judge
/bursar set <key> <value>   save a setting
/thinking-router [on|off]   switch thinking, and save the choice";

/// What only the outside world can do or tell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Errand {
    /// Name the judge and the files in use.
    Describe,
    Report,
    Log,
    Test,
    Set {
        key: String,
        value: String,
    },
}

/// The reply, and what is left to do.
pub(crate) fn run(cx: &mut Context, state: &mut State, name: &str, arguments: &str) -> (String, Option<Errand>) {
    let short_for = COMMANDS.iter().find(|command| command.name == name).map_or(name, |command| command.stands_for);
    let words: Vec<&str> = short_for.split_whitespace().chain(arguments.split_whitespace()).collect();
    let (think, words) = words.strip_prefix(&["think"]).map_or((false, &words[..]), |rest| (true, rest));
    let verb = words.first().map(|verb| verb.to_lowercase());
    let errand = |errand| (String::new(), Some(errand));
    let reply = match (verb.as_deref(), words.get(1..).unwrap_or_default()) {
        (choice @ (None | Some("on" | "off")), []) if think => {
            let on = choice.map_or(!cx.is_on(Job::Think), |choice| choice == "on");
            let saved = Errand::Set { key: "think.enabled".into(), value: on.to_string() };
            return (switch(cx, state, on, &[Job::Think]), Some(saved));
        }
        (None | Some("status"), []) => return (describe::status(cx, state), Some(Errand::Describe)),
        (Some("report"), []) => return errand(Errand::Report),
        (Some("log"), []) => return errand(Errand::Log),
        (Some("test"), []) => return errand(Errand::Test),
        (Some("set"), [key, value @ ..]) if !value.is_empty() => {
            let section = if think && !key.contains('.') { "think." } else { "" };
            return errand(Errand::Set { key: format!("{section}{key}"), value: value.join(" ") });
        }
        (Some("explain"), []) => describe::explain(cx, state),
        (Some(choice @ ("on" | "off")), []) => switch(cx, state, choice == "on", &Job::ALL),
        (Some(choice @ ("on" | "off")), [job]) => match Job::ALL.iter().find(|j| j.name().eq_ignore_ascii_case(job)) {
            Some(job) => switch(cx, state, choice == "on", &[*job]),
            None => format!("`{}` is not a job. Name escalate, compact or think.", one_line(job, 40)),
        },
        (Some("quota"), []) => marks::list(cx),
        (Some("exhausted"), [target, hours @ ..]) if hours.len() < 2 => marks::set(cx, target, hours.first().copied()),
        (Some("reset"), target) if target.len() < 2 => marks::clear(cx, target.first().copied()),
        (Some("help"), _) => HELP.into(),
        _ => format!("`{}` is not a whole command. There are:\n{HELP}", one_line(&words.join(" "), 40)),
    };
    (reply, None)
}

fn switch(cx: &mut Context, state: &mut State, on: bool, jobs: &[Job]) -> String {
    cx.common.switches.extend(jobs.iter().map(|job| (*job, on)));
    if jobs.contains(&Job::Think) && !on {
        state.thinking.stand_down(cx);
    }
    if jobs.contains(&Job::Escalate) && !on {
        state.escalation.children.release();
    }
    let names: Vec<&str> = jobs.iter().map(|job| job.name()).collect();
    format!("Switched {}: {}.", if on { "on" } else { "off" }, names.join(", "))
}
