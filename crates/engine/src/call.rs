//! What a tool call does, whichever host named it.

use crate::shell::{self, Effects};
use crate::text::{pattern, strings};
use bursar_protocol::transcript::ToolCall;
use regex::Regex;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    Read,
    Search,
    Edit,
    Write,
    Shell,
    Skill,
    /// A child agent's run; the output is its report.
    Delegate,
    #[default]
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CallFacts {
    pub kind: Kind,
    /// The files that it reads or changes.
    pub paths: Vec<String>,
    pub command: Option<String>,
    /// The files whose text it shows, also as one part of a longer command.
    pub printed: Vec<String>,
    /// The files that it changes, also from a shell.
    pub changed: Vec<String>,
    /// It searches or lists files, also from a shell.
    pub searches: bool,
}

const PATH_KEYS: [&str; 4] = ["path", "file_path", "filePath", "notebook_path"];
const PATCH_HEADERS: [&str; 3] = ["*** Update File: ", "*** Add File: ", "*** Delete File: "];
const INSTRUCTION_FILES: [&str; 7] = [
    "agents.md",
    "agents.override.md",
    "claude.md",
    "gemini.md",
    "skill.md",
    "copilot-instructions.md",
    ".cursorrules",
];

static TEST_RUNNER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?-u)\b(?:jest|vitest|pytest|mocha|ctest|phpunit|rspec|tox|nextest|unittest|node --test",
        r"|(?:npm|pnpm|yarn|bun|deno|go|cargo|mvnw?|gradlew?|dotnet|rake|make|mix|swift)(?: run| -[!-~]+)* test)\b"
    ))
});

/// Compiles the pattern that the first command would otherwise wait for.
pub fn warm_up() {
    LazyLock::force(&TEST_RUNNER);
}

impl CallFacts {
    pub fn of(call: &ToolCall) -> CallFacts {
        let field = |keys: &[&str]| keys.iter().find_map(|key| call.input.get(key));
        let kind = kind_of(&call.name);
        if kind == Kind::Shell {
            let script = field(&["input"]).and_then(|value| scripted_commands(value.as_str()?));
            let command = script.or_else(|| field(&["command", "cmd", "input"]).map(|value| strings(value).join(" ")));
            return command.map_or(CallFacts { kind, ..CallFacts::default() }, CallFacts::of_command);
        }
        let paths = match field(&PATH_KEYS).and_then(|value| value.as_str()) {
            Some(path) => vec![path.to_owned()],
            None if kind == Kind::Edit => strings(&call.input).into_iter().flat_map(files_patched).collect(),
            None => Vec::new(),
        };
        let paths_if = |applies| if applies { paths.clone() } else { Vec::new() };
        let (printed, changed) = (paths_if(kind == Kind::Read), paths_if(matches!(kind, Kind::Edit | Kind::Write)));
        CallFacts { kind, paths, command: None, printed, changed, searches: kind == Kind::Search }
    }

    fn of_command(command: String) -> CallFacts {
        let Effects { printed, mut changed, does_more, searches } = shell::effects(&command);
        changed.extend(files_patched(&command));
        let only_reads = !printed.is_empty() && changed.is_empty() && !does_more;
        let (kind, paths) = if only_reads { (Kind::Read, printed.clone()) } else { (Kind::Shell, Vec::new()) };
        CallFacts { kind, paths, command: Some(command), printed, changed, searches }
    }

    pub fn changes_files(&self) -> bool {
        matches!(self.kind, Kind::Edit | Kind::Write)
    }

    /// Skills and instruction files say how to work, so they are never set aside.
    pub fn loads_instructions(&self) -> bool {
        self.kind == Kind::Skill || self.printed.iter().any(|path| is_instructions(path))
    }

    pub fn runs_tests(&self) -> bool {
        self.kind == Kind::Shell && self.command.as_deref().is_some_and(|command| TEST_RUNNER.is_match(command))
    }

    /// What the call is aimed at, for people to read.
    pub fn target<'a>(&'a self, call: &'a ToolCall) -> &'a str {
        let own = self.command.as_deref().or(self.paths.first().map(String::as_str));
        own.or_else(|| strings(&call.input).first().copied()).unwrap_or("")
    }
}

pub fn is_instructions(path: &str) -> bool {
    INSTRUCTION_FILES.iter().any(|name| file_name(path).eq_ignore_ascii_case(name))
}

pub fn file_name(path: &str) -> &str {
    &path[memchr::memrchr2(b'/', b'\\', path.as_bytes()).map_or(0, |at| at + 1)..]
}

/// Whether two paths name one file, when either may be relative.
pub fn same_file(a: &str, b: &str) -> bool {
    let (a, b) = (without_dots(a), without_dots(b));
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    long.strip_suffix(short).is_some_and(|rest| rest.is_empty() || rest.ends_with(['/', '\\']))
}

/// As `trim_start_matches`, which builds a searcher for each call.
fn without_dots(mut path: &str) -> &str {
    while let Some(rest) = path.strip_prefix("./") {
        path = rest;
    }
    path
}

fn kind_of(name: &str) -> Kind {
    match name.to_ascii_lowercase().as_str() {
        "read" | "view" | "read_file" => Kind::Read,
        "grep" | "glob" | "find" | "ls" | "list" | "rg" => Kind::Search,
        "edit" | "multiedit" | "notebookedit" | "apply_patch" | "patch" => Kind::Edit,
        "write" | "create" | "write_file" => Kind::Write,
        "bash" | "shell" | "powershell" | "exec" | "exec_command" | "shell_command" | "write_stdin" => Kind::Shell,
        "skill" => Kind::Skill,
        "jev_escalate" | "jev_parallel" => Kind::Delegate,
        _ => Kind::Other,
    }
}

/// Each line of a patch that names a file, with that file.
pub fn patch_headers(patch: &str) -> impl Iterator<Item = (&str, &str)> {
    patch.lines().filter_map(|line| Some((line, PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header))?)))
}

fn files_patched(patch: &str) -> impl Iterator<Item = String> {
    patch_headers(patch).map(|(_, path)| path.to_owned())
}

/// The commands inside a script that calls a shell tool, as some hosts' models write them.
fn scripted_commands(script: &str) -> Option<String> {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?-u:\b)cmd"?: ?("(?:[^"\\]|\\.)*")"#));
    let commands = COMMAND.captures_iter(script).filter_map(|found| serde_json::from_str(&found[1]).ok());
    Some(commands.collect::<Vec<String>>().join("\n")).filter(|commands| !commands.is_empty())
}
