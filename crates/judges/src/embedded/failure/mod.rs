//! Whether a tool result is a failure, and whether more thinking could mend it.

mod cause;
mod command;
mod excerpt;
mod signs;

use super::linear::{Features, Linear, sigmoid};
use super::models::ModelFile;
use bursar_engine::judge::{FailureAnswer, FailureQuestion};
use cause::Evidence;
pub use cause::RULES;
use command::Command;
use excerpt::Excerpt;
use signs::Sign;

/// Ctrl-C, and a pipe that its reader closed early.
const STOPPED_EXIT_CODES: [i64; 2] = [130, 141];

/// The log odds that a failure lies in the environment.
pub struct FailureModel(pub Linear<1>);

impl ModelFile for FailureModel {
    const NAME: &'static str = "failure.bin";
    const BUILT_IN: &'static [u8] = include_bytes!("../../../models/failure.bin");

    fn parse(bytes: &[u8]) -> Result<FailureModel, String> {
        Linear::parse(bytes).map(FailureModel)
    }
}

impl FailureModel {
    pub fn judge(&self, question: &FailureQuestion) -> FailureAnswer {
        let result = ToolResult::read(question);
        let failed = result.chance_of_failure();
        let [environment] = self.0.score(&result.evidence.features()).map(sigmoid);
        FailureAnswer { reasoning: failed * (1.0 - environment), environment: failed * environment, none: 1.0 - failed }
    }
}

pub fn features(question: &FailureQuestion) -> Features {
    ToolResult::read(question).evidence.features()
}

struct ToolResult {
    excerpt: Excerpt,
    command: Option<Command>,
    exit_code: Option<i64>,
    is_error: Option<bool>,
    evidence: Evidence,
}

impl ToolResult {
    fn read(question: &FailureQuestion) -> ToolResult {
        let excerpt = Excerpt::of(question.output);
        let command = question.command.filter(|line| !line.is_empty()).map(Command::parse);
        let exit_code = question.exit_code.or(excerpt.exit_code.filter(|_| question.is_error != Some(false)));
        let evidence = Evidence::gather(&excerpt, command.as_ref(), exit_code);
        ToolResult { excerpt, command, exit_code, is_error: question.is_error, evidence }
    }

    fn chance_of_failure(&self) -> f32 {
        let flagged = self.is_error == Some(true) || self.exit_code.is_some_and(|code| code != 0);
        match (flagged, self.exit_code, self.is_error) {
            (true, ..) if self.is_harmless() => 0.05,
            (true, ..) => 0.98,
            (false, None, None) if self.fails_by_its_text() => 0.85,
            (false, ..) if self.fails_unseen() => 0.9,
            _ => 0.02,
        }
    }

    fn command_is(&self, test: fn(&Command) -> bool) -> bool {
        self.command.as_ref().is_some_and(test)
    }

    fn sign(&self) -> Sign {
        signs::strongest(&self.excerpt)
    }

    /// A program's own complaint, as in `cat: a.txt: No such file or directory`.
    fn program_complains(&self) -> bool {
        let is_run = |name: &str| {
            name == "(eval)"
                || name.ends_with("sh") && name.len() < 10
                || self.command.as_ref().is_some_and(|command| command.runs(name))
        };
        let refusals = ["network", "credentials", "service", "container", "usage"];
        let refuses = self.exit_code.is_some()
            && self.excerpt.lines.first().is_some_and(|line| cause::opens_with(line, &refusals));
        refuses
            || self.excerpt.lines.iter().any(|line| {
                let name = line.split_once(':').map_or("", |(name, _)| name);
                !name.is_empty()
                    && !name.contains(['.', ' '])
                    && (is_run(name) || name == "fatal")
                    && !line.ends_with("Broken pipe")
            })
    }

    /// The call is flagged, but was stopped from outside or only gave "no" for an answer.
    fn is_harmless(&self) -> bool {
        if self.exit_code.is_some_and(|code| STOPPED_EXIT_CODES.contains(&code)) || self.was_stopped() {
            return true;
        }
        if self.command_is(Command::only_shows) && self.command_is(Command::may_answer_by_exit_code) {
            let is_answer = matches!(self.exit_code, None | Some(1 | 123)) || self.excerpt.lines.is_empty();
            return is_answer && !self.program_complains() && !self.timed_out();
        }
        let says_no = self.command_is(Command::may_answer_by_exit_code) && matches!(self.exit_code, Some(1 | 8 | 123));
        let silent = self.excerpt.lines.is_empty()
            && self.exit_code == Some(1)
            && (self.command.is_none() || self.command_is(Command::only_shows));
        (says_no || silent || self.evidence.has("harmless")) && self.sign() < Sign::Crash && !self.program_complains()
    }

    /// Hosts say so at the very start or end. Anywhere else it is a program's or a test's own text.
    fn was_stopped(&self) -> bool {
        let lines = &self.excerpt.lines;
        self.evidence.has("stopped")
            && lines
                .first()
                .into_iter()
                .chain(lines.last())
                .any(|line| !line.contains("Error:") && cause::opens_with(line, &["stopped"]))
    }

    fn timed_out(&self) -> bool {
        self.excerpt
            .lines
            .last()
            .is_some_and(|line| line.starts_with("Command timed out") || line.contains("terminated command after"))
    }

    /// The call seems to have gone well, but a pipe or a host's time limit hid the failure.
    fn fails_unseen(&self) -> bool {
        self.exit_code.is_none() && self.timed_out()
            || self.command_is(Command::hides_exit_code) && self.sign() >= Sign::Crash && !self.was_stopped()
    }

    /// Nothing but the text says how the call ended.
    fn fails_by_its_text(&self) -> bool {
        if self.command_is(Command::only_shows) {
            return self.excerpt.lines.len() <= 3 && self.program_complains();
        }
        let is_brief = self.excerpt.lines.len() <= 4;
        let strongest_cue = self.evidence.strongest_in_output();
        !self.was_stopped()
            && match self.sign() {
                Sign::Verdict | Sign::Crash => true,
                Sign::Hint => is_brief || strongest_cue >= 3.5,
                Sign::Nothing => is_brief && strongest_cue >= 4.5,
            }
    }
}
