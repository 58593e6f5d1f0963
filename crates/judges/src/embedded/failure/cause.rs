//! The evidence on whether a failure lies in the environment or in the agent's own work.

use super::command::Command;
use super::excerpt::{Excerpt, is_quotation};
use crate::embedded::lexicon::{Group, Lexicon, Word, join, word, words};
use crate::embedded::linear::Features;
use std::sync::LazyLock;

static CUES: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::parse(include_str!("cues.txt")));

const MISSING_PROGRAM: Group = Group { name: "program", sort: "environment", weight: 4.5 };
const MISSING_PACKAGE: Group = Group { name: "foreign module", sort: "environment", weight: 4.0 };
const WRONG_IMPORT: Group = Group { name: "own module", sort: "reasoning", weight: 3.5 };
const COMPILER_MESSAGE: Group = Group { name: "place", sort: "reasoning", weight: 3.0 };
const KILLED: Group = Group { name: "killed", sort: "environment", weight: 3.5 };
const INSTALLING: Group = Group { name: "installing", sort: "environment", weight: 5.0 };
const THROWN_IN_DEPENDENCY: Group = Group { name: "in dependency", sort: "environment", weight: 1.5 };
const FETCHING: Group = Group { name: "fetching", sort: "environment", weight: 2.0 };

/// The feature that holds what the cues' own weights say.
pub const RULES: Word = word("#rules");

/// How many of the last telling lines lend their words to the model.
const WORDED_LINES: usize = 12;

struct Cue {
    group: &'static Group,
    /// Less than 1 in a warning.
    trust: f32,
}

pub struct Evidence {
    /// In the order of the output.
    cues: Vec<Cue>,
    /// The words of the lines that speak of an error.
    lines: Vec<Vec<Word>>,
}

impl Evidence {
    pub fn gather(excerpt: &Excerpt, command: Option<&Command>, exit_code: Option<i64>) -> Evidence {
        let mut evidence = Evidence { cues: Vec::new(), lines: Vec::new() };
        if command.is_some_and(Command::fetches) {
            evidence.add(if command.is_some_and(Command::only_installs) { &INSTALLING } else { &FETCHING }, 1.0);
        }
        let (mut after_frame, mut thrown_at) = (false, None);
        for line in &excerpt.lines {
            let text = line.trim_start();
            let is_source = after_frame && line.starts_with("    ") || is_quotation(line);
            after_frame = text.starts_with("File \"");
            // Python prints the frame that threw last, and other runtimes print it first.
            if after_frame || text.starts_with("at ") && thrown_at.is_none() {
                thrown_at = Some(text);
            }
            if !is_source && !after_frame && !is_aside(text) {
                evidence.read(text, command);
            }
        }
        if thrown_at
            .is_some_and(|frame| ["node_modules", "-packages", "/.cache/"].iter().any(|part| frame.contains(part)))
        {
            evidence.add(&THROWN_IN_DEPENDENCY, 1.0);
        }
        if evidence.cues.first().is_some_and(|cue| cue.group.name == INSTALLING.name) {
            evidence.cues.retain(|cue| !cue.group.is(&["compile", "exception", "test", "place"]));
        }
        match exit_code {
            Some(127 | 9009) if !evidence.has("reasoning") => evidence.add(&MISSING_PROGRAM, 1.0),
            Some(124 | 137 | 143) => evidence.add(&KILLED, 1.0),
            _ => {}
        }
        evidence
    }

    fn add(&mut self, group: &'static Group, trust: f32) {
        self.cues.push(Cue { group, trust });
    }

    fn read(&mut self, line: &str, command: Option<&Command>) {
        // A file named after rate limits is no rate limit.
        let is_path = |piece: &str| piece.matches('/').count() > 1 || piece.contains('/') && piece.contains('.');
        let said: Vec<Word> = line.split(' ').filter(|piece| !is_path(piece)).flat_map(words).collect();
        let is_warning = said
            .iter()
            .take(3)
            .any(|first| [word("warn"), word("deprecat"), word("info"), word("debug")].contains(first));
        let trust = if is_warning { 0.5 } else { 1.0 };
        let before = self.cues.len();
        // What a test is called, or what an assertion or a compiler quotes, did not happen.
        let mut quoting = names_a_test(line);
        for hit in CUES.find(&said) {
            match hit.group.sort {
                "module" => self.add(if names_own_module(line) { &WRONG_IMPORT } else { &MISSING_PACKAGE }, trust),
                "environment" | "stopped" if quoting => {}
                "environment" if hit.group.weight < 3.0 && self.cues.len() > before => {}
                "neutral" => {}
                _ if hit.group.name == "path" && lacks_installed_file(line) => self.add(&MISSING_PROGRAM, trust),
                _ => self.add(hit.group, trust),
            }
            quoting |= hit.is(&["assertion", "compile", "edit", "wanted"]);
        }
        if let Some(program) = line.strip_suffix(": not found").and_then(|start| start.rsplit(' ').next())
            && (line.contains("sh: ") || command.is_some_and(|command| command.runs(program)))
        {
            self.add(&MISSING_PROGRAM, trust);
        }
        if line.starts_with("make") && line.ends_with("Error 127") {
            self.add(&MISSING_PROGRAM, trust);
        }
        if self.cues.len() == before && points_into_source(line) && !line.contains("warning") {
            self.add(&COMPILER_MESSAGE, trust);
        }
        let alarms = [word("error"), word("fail"), word("exception"), word("fatal"), word("not")];
        if !is_warning && (self.cues.len() > before || said.iter().any(|said| alarms.contains(said))) {
            self.lines.push(said);
        }
    }

    pub fn has(&self, sort: &str) -> bool {
        self.strength(sort).is_some()
    }

    /// The weight of the strongest cue of a sort.
    fn strength(&self, sort: &str) -> Option<f32> {
        self.cues.iter().filter(|cue| cue.group.sort == sort).map(|cue| cue.group.weight * cue.trust).reduce(f32::max)
    }

    /// The weight of the strongest cue that is more than the name of a tool or a command.
    pub fn strongest_in_output(&self) -> f32 {
        let said = self.cues.iter().filter(|cue| !cue.group.is(&["installing", "lint"]));
        said.map(|cue| cue.group.weight * cue.trust).fold(0.0, f32::max)
    }

    /// What the cues' own weights say, as log odds of the environment. A failure with no cue is more often the agent's.
    fn rule_score(&self) -> f32 {
        let strength = |sort| self.strength(sort).unwrap_or(0.0);
        let last = self.cues.iter().rfind(|cue| cue.group.weight * cue.trust >= 3.0);
        let last_word = last.map_or(0.0, |cue| if cue.group.sort == "environment" { 0.6 } else { -0.6 });
        1.2 * strength("environment") - strength("reasoning").max(1.0) + last_word
    }

    pub fn features(&self) -> Features {
        let mut features = Features::default();
        features.add(RULES, self.rule_score());
        for cue in &self.cues {
            features.add(join(word("cue"), word(cue.group.name)), cue.trust);
        }
        let lines = self.lines.iter().rev().take(WORDED_LINES);
        features.add_words(lines.map(|line| &line[..line.len().min(40)]), 1.0);
        features
    }
}

/// A stack frame, a passing test, progress, or a script's echo of its own commands.
fn is_aside(line: &str) -> bool {
    let starts = [
        "at ",
        "✓",
        "✔",
        "√",
        "ok ",
        "PASS",
        "--- PASS",
        "=== ",
        "(pass)",
        "$ ",
        "> Task",
        "Compiling ",
        "Checking ",
        "Download",
        "Collecting ",
        "Requirement already",
    ];
    starts.iter().any(|start| line.starts_with(start)) && !line.contains("fail")
        || line.strip_prefix("> ").is_some_and(|echo| !echo.starts_with(|c: char| c.is_ascii_uppercase()))
        || line.ends_with("... ok")
        || line.contains(" PASSED")
}

fn names_a_test(line: &str) -> bool {
    ["--- FAIL", "FAIL", "●", "✕", "✗", "×", "❯", "(fail)", "not ok", "test ", "rspec ", "left: ", "right: "]
        .iter()
        .any(|start| line.starts_with(start))
        && !line.contains("Error")
        && !line.starts_with("FAILURE")
        && !line.starts_with("× Fail")
}

/// Whether the import that failed is of the project's own code, by a relative path or into a package that is there.
fn names_own_module(line: &str) -> bool {
    if line.contains("import name") {
        return line.ends_with(')') && !line.contains("-packages") && !line.contains("/lib/python");
    }
    let name = line.split(' ').find_map(|piece| piece.strip_prefix(['\'', '"', '`'])).unwrap_or("");
    let is_own_path = name.starts_with(['.', '/', '~', '#']) || name.starts_with("@/") || name.starts_with("src");
    is_own_path && !name.contains("node_modules")
        || line.contains("No module named") && (name.contains('.') || name.starts_with("test"))
}

fn lacks_installed_file(line: &str) -> bool {
    ["node_modules", "venv/", "/usr/bin/", "/usr/local/", "spawn ", "env: ", ".so"]
        .iter()
        .any(|part| line.contains(part))
}

/// As in `src/main.go:12:5: message`.
fn points_into_source(line: &str) -> bool {
    let mut fields = line.split(':');
    fields.next().is_some_and(|path| path.contains('.') && !path.contains(' '))
        && fields.next().is_some_and(|line| line.parse::<u32>().is_ok())
}

/// Whether the first cue in a line has one of these names or sorts.
pub fn opens_with(line: &str, kinds: &[&str]) -> bool {
    !names_a_test(line.trim_start()) && CUES.find(&words(line)).first().is_some_and(|hit| hit.is(kinds))
}
