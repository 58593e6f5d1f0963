//! What a shell command line says about its own result.

use bursar_engine::call::file_name;
use bursar_engine::shell::simple_commands;
use bursar_engine::text::{head, tail};

const READ_BYTES: usize = 4000;
const MAX_STEPS: usize = 60;

/// Programs that only show, move or filter text: an error in what they print is somebody else's.
const SHOWS: &str = "cat bat sed head tail nl less more awk cut sort uniq wc tr tee xargs jq yq column rev tac paste comm \
    ls tree find fd stat file du df pwd cd pushd popd echo printf true : sleep export set source . env printenv date \
    basename dirname realpath readlink xxd od hexdump strings zcat base64 ps journalctl dmesg history man \
    mkdir touch cp mv rm chmod ln for done fi read esac case exit \
    get-content get-childitem select-string select-object dir findstr";
const SHOWING_SUBCOMMANDS: &str =
    "log logs show diff blame grep status ls-files cat-file view list api describe branch";
const HAS_SUBCOMMANDS: &str = "git gh glab docker podman kubectl jj hg";

/// Programs whose exit code 1 is an answer: no match, a difference, not there.
const ANSWERS: &str = "grep egrep fgrep zgrep rg ag ack findstr diff cmp test [ [[ which whereis type command hash \
    pgrep pkill pidof lsof false read printenv";
const ANSWERING_SUBCOMMANDS: &str =
    "grep diff diff-index check-ignore merge-base show-ref config checks outdated ls audit";

const FETCHES: &str = "curl wget ssh scp rsync ping apt apt-get apk yum dnf brew rustup nvm conda";
const PACKAGE_MANAGERS: &str =
    "npm pnpm yarn bun pip pip3 uv poetry pipx cargo go gem bundle composer dotnet git docker mise playwright";
const FETCHING_SUBCOMMANDS: &str = "install ci add sync restore fetch pull push clone download get login update";

/// Words before the program itself.
const WRAPPERS: &str = "sudo time timeout nice nohup env xargs exec do then else if while until ! { } bash sh zsh";

fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// The script inside `bash -lc '...'`, or inside quotes alone.
fn unwrapped(line: &str) -> &str {
    let shells = ["bash -lc ", "bash -c ", "zsh -lc ", "sh -c "];
    let script = shells.iter().find_map(|shell| line.trim_start_matches("/bin/").strip_prefix(shell)).unwrap_or(line);
    let is_script = |inner: &&str| script.len() < line.len() || !inner.starts_with(['/', '$', '.']);
    script.strip_prefix(['"', '\'']).filter(is_script).map_or(script, |inner| inner.trim_end_matches(['"', '\'']))
}

/// One program in a command line.
struct Step {
    program: String,
    /// The first few that are not options.
    arguments: Vec<String>,
    /// It follows `&&`, which passes on the exit code of a failure before it.
    chained: bool,
}

impl Step {
    fn of(words: Vec<String>, chained: bool) -> Option<Step> {
        let asks_version = words.last().is_some_and(|last| last == "--version");
        let mut words = words.into_iter().filter(|word| !word.starts_with('-') && !word.contains('='));
        let program = words.find(|word| !among(WRAPPERS, word) && !word.starts_with(|c: char| c.is_ascii_digit()))?;
        let arguments = words.take(3).chain(asks_version.then(|| "version".into())).collect();
        (!program.starts_with('#')).then(|| Step { program: file_name(&program).into(), arguments, chained })
    }

    fn is(&self, programs: &str) -> bool {
        among(programs, &self.program)
    }

    fn has_argument(&self, list: &str) -> bool {
        self.arguments.iter().any(|argument| among(list, argument))
    }

    fn answers(&self) -> bool {
        self.is(ANSWERS) || self.is("git gh npm pnpm yarn") && self.has_argument(ANSWERING_SUBCOMMANDS)
    }

    fn fetches(&self) -> bool {
        let manages = self.is(PACKAGE_MANAGERS) || self.has_argument("pip");
        let is_local = self.has_argument("run") || self.is("git") && self.has_argument("add restore");
        self.is(FETCHES) || manages && self.has_argument(FETCHING_SUBCOMMANDS) && !is_local
    }

    fn shows(&self) -> bool {
        self.is(SHOWS) || self.is(ANSWERS) || self.is(HAS_SUBCOMMANDS) && self.has_argument(SHOWING_SUBCOMMANDS)
    }
}

pub struct Command {
    steps: Vec<Step>,
}

impl Command {
    pub fn parse(line: &str) -> Command {
        let line = unwrapped(line.trim());
        // What follows a long here-document stands on the last line.
        let end = if line.len() > READ_BYTES { tail(line, 200).lines().last().unwrap_or("") } else { "" };
        let (mut steps, mut chained) = (Vec::new(), false);
        for simple in [head(line, READ_BYTES), end].into_iter().flat_map(simple_commands).take(MAX_STEPS) {
            chained |= simple.chained;
            if let Some(step) = Step::of(simple.words, chained) {
                steps.push(step);
                chained = false;
            }
        }
        Command { steps }
    }

    /// Nothing is built or run: the output is files, logs or listings.
    pub fn only_shows(&self) -> bool {
        !self.steps.is_empty() && self.steps.iter().all(Step::shows)
    }

    /// Something is built or run whose failure a later pipe, `;` or `||` would turn into exit code 0.
    pub fn hides_exit_code(&self) -> bool {
        self.steps.iter().skip_while(|step| step.shows()).skip(1).any(|step| !step.chained)
    }

    /// The exit code may be a program's answer to a question.
    pub fn may_answer_by_exit_code(&self) -> bool {
        self.steps.iter().rev().take_while(|step| step.shows() || step.answers()).any(Step::answers)
    }

    /// It installs or transfers something, so it depends on more than the code.
    pub fn fetches(&self) -> bool {
        self.steps.iter().any(Step::fetches)
    }

    /// It only installs packages, so whatever fails to build or run is not the project's code.
    pub fn only_installs(&self) -> bool {
        let installs = |step: &Step| step.fetches() && !step.is("git docker curl wget ssh");
        self.steps.iter().any(installs)
            && self.steps.iter().all(|step| installs(step) || step.shows() || step.has_argument("version"))
    }

    /// Whether the line starts this program.
    pub fn runs(&self, program: &str) -> bool {
        self.steps.iter().any(|step| step.program == file_name(program))
    }
}
