//! What a shell command line says about its own result.

use bursar_engine::call::file_name;
use bursar_engine::text::{head, tail};

const READ_BYTES: usize = 8000;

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

/// One program in a command line, with its first few arguments that are not options.
struct Step<'a> {
    program: &'a str,
    arguments: Vec<&'a str>,
}

impl<'a> Step<'a> {
    fn parse(text: &'a str) -> Option<Step<'a>> {
        let words = text.split_whitespace().map(|word| word.trim_matches(['"', '\'', '\\']));
        let mut words = words.filter(|word| !word.is_empty() && !word.starts_with('-') && !word.contains('='));
        let program = words.find(|word| !among(WRAPPERS, word) && !word.starts_with(|c: char| c.is_ascii_digit()))?;
        (!program.starts_with('#')).then(|| Step { program: file_name(program), arguments: words.take(3).collect() })
    }

    fn has_argument(&self, list: &str) -> bool {
        self.arguments.iter().any(|argument| among(list, argument))
    }

    fn answers(&self) -> bool {
        among(ANSWERS, self.program)
            || among("git gh npm pnpm yarn", self.program) && self.has_argument(ANSWERING_SUBCOMMANDS)
    }

    fn fetches(&self) -> bool {
        let fetching = self.arguments.iter().position(|argument| among(FETCHING_SUBCOMMANDS, argument));
        let manages = among(PACKAGE_MANAGERS, self.program) || self.arguments.first() == Some(&"pip");
        among(FETCHES, self.program)
            || manages
                && fetching.is_some_and(|at| at == 0 || self.arguments[0] != "run")
                && !(self.program == "git" && self.has_argument("add"))
    }

    fn shows(&self) -> bool {
        among(SHOWS, self.program)
            || among(ANSWERS, self.program)
            || among(HAS_SUBCOMMANDS, self.program) && self.has_argument(SHOWING_SUBCOMMANDS)
    }
}

pub struct Command<'a> {
    steps: Vec<Step<'a>>,
    /// The last step whose exit code a pipe, `;`, `||` or `&` throws away.
    last_hidden: Option<usize>,
}

impl<'a> Command<'a> {
    /// Splits at the shell's operators outside quotes, and skips here-documents. It need not be exact: a wrong split
    /// only makes the judge look harder at the output.
    pub fn parse(line: &'a str) -> Command<'a> {
        let mut command = Command { steps: Vec::new(), last_hidden: None };
        let line = unwrapped(line.trim());
        command.read(head(line, READ_BYTES));
        if line.len() > READ_BYTES {
            command.read(tail(line, 200).lines().last().unwrap_or(""));
        }
        command
    }

    fn read(&mut self, line: &'a str) {
        let bytes = line.as_bytes();
        let (mut start, mut at, mut quote, mut document, mut hides) = (0, 0, None, None, false);
        while at <= bytes.len() {
            let byte = bytes.get(at).copied();
            match (quote, byte) {
                (Some(b'"') | None, Some(b'\\')) if at + 1 < bytes.len() => at += 1,
                (Some(open), Some(byte)) => quote = Some(open).filter(|_| open != byte),
                (None, Some(b'"' | b'\'')) => quote = byte,
                (None, Some(b'<')) if line[at..].starts_with("<<") => {
                    let name = line[at + 2..].trim_start_matches(['-', ' ', '"', '\'']);
                    document = name.split(|c: char| !c.is_alphanumeric() && c != '_').next().filter(|n| !n.is_empty());
                    at += 1;
                }
                (None, Some(b'&')) if line[..at].ends_with('>') || line[at..].starts_with("&>") => {}
                (None, Some(b'|' | b';' | b'&' | b'\n' | b'(' | b')')) | (_, None) => {
                    if let Some(step) = Step::parse(&line[start..at]) {
                        self.last_hidden = self.steps.len().checked_sub(1).filter(|_| hides).or(self.last_hidden);
                        self.steps.push(step);
                        hides = false;
                    }
                    let chained = line[at..].starts_with("&&");
                    hides |= !chained && byte != Some(b'(');
                    at += usize::from(chained);
                    if let Some(name) = document.take_if(|_| byte == Some(b'\n')) {
                        at = line[at..].find(&format!("\n{name}")).map_or(line.len(), |end| at + end + name.len());
                    }
                    start = at + 1;
                }
                _ => {}
            }
            at += 1;
        }
    }

    /// Nothing is built or run: the output is files, logs or listings.
    pub fn only_shows(&self) -> bool {
        !self.steps.is_empty() && self.steps.iter().all(Step::shows)
    }

    /// Something is built or run whose failure would still leave exit code 0.
    pub fn hides_exit_code(&self) -> bool {
        self.last_hidden.is_some_and(|last| !self.steps[..=last].iter().all(Step::shows))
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
        let installs = |step: &Step| step.fetches() && !among("git docker curl wget ssh", step.program);
        self.steps.iter().any(installs) && self.steps.iter().all(|step| installs(step) || step.shows())
    }

    /// Whether the line starts this program.
    pub fn runs(&self, program: &str) -> bool {
        self.steps.iter().any(|step| step.program == file_name(program))
    }
}
