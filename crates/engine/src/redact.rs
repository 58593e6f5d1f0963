//! Takes secrets out of text before it leaves the process or reaches a log.

use crate::text::{head, one_line, pattern, tail};
use regex::Regex;
use std::ops::Range;
use std::sync::LazyLock;

const MASK: &str = "[redacted]";
/// How far around a quoted part is searched, so that a secret which the cut splits is still known as one.
const MARGIN_BYTES: usize = 1000;
const SHORTEST_KNOWN: usize = 6;
const NAME: &str = r"(?:key|token|secret|passw(?:or)?d|passphrase|[_-]pass|pwd|credential|[_-]auth|[_-]pat|dsn)s?";
const VALUE: &str = r#"("[^"\n]*"|'[^'\n]*'|[^\s=>]\S*)"#;

/// The first group of each is the secret.
static RULES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let rules = [
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?s:.*?)(?:-----END|\z))",
        concat!(
            r"(?-u:\b)((?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|pypi-|whsec_|vck_|AKIA|ASIA|AIza)",
            r"[A-Za-z0-9_-]{12,}|eyJ[A-Za-z0-9_.-]{20,})"
        ),
        r"://([^\s/]+)@",
        r#"(?i)(?:authorization|cookie)["']?[ \t]*[:=][ \t]*["']?([^\n"']+)"#,
        r"(?i)bearer[ \t]+([A-Za-z0-9._~+/=-]{8,})",
        // Any variable of an environment or its file, since a name need not give a secret away.
        &format!(r"(?m)(?:^|[\s:|])[A-Z][A-Z0-9_]+={VALUE}"),
        &format!(r#"(?i){NAME}(?:_[a-z0-9]+)?\\?["'\]]*[ \t]*(?::=|=>|[:=])[ \t]*{VALUE}"#),
        &format!(r"(?i)(?:--[a-z-]*{NAME}|(?:password|passphrase|secret|api.?key) is:?|sshpass -p)[ \t]+{VALUE}"),
        &format!(r"(?i){NAME}[ \t]+(?:is[ \t]+)?(\S*[0-9]\S{{5,}}|\S{{5,}}[0-9]\S*)"),
        r"[ \t](?:-u|--user)[ \t=]*([^\s:]*:\S+)",
        r"(?:mysql|mariadb)[^\n]*?[ \t]-p(\S+)",
    ];
    rules.map(pattern).into()
});

#[derive(Default)]
pub struct Redactor {
    /// Secrets that this process holds, which are found whatever they look like.
    known: Vec<String>,
}

impl Redactor {
    pub fn knowing(secrets: impl IntoIterator<Item = String>) -> Redactor {
        Redactor { known: secrets.into_iter().filter(|secret| secret.len() >= SHORTEST_KNOWN).collect() }
    }

    /// The start of `text` as one line of about `bytes`, for a log or a notice.
    pub fn line(&self, text: &str, bytes: usize) -> String {
        one_line(&self.part(text, 0..head(text, bytes * 4).len()), bytes)
    }

    /// About `bytes` of `text`: all of it, or its start and its end.
    pub fn excerpt(&self, text: &str, bytes: usize) -> String {
        if text.len() <= bytes {
            return self.part(text, 0..text.len());
        }
        let (start, end) = (head(text, bytes * 2 / 3).len(), text.len() - tail(text, bytes / 3).len());
        format!("{} […] {}", self.part(text, 0..start), self.part(text, end..text.len()))
    }

    fn part(&self, text: &str, part: Range<usize>) -> String {
        let before = tail(&text[..part.start], MARGIN_BYTES).len();
        let around = &text[part.start - before..part.end + head(&text[part.end..], MARGIN_BYTES).len()];
        let mut secrets = self.find(around);
        secrets.sort_by_key(|secret| secret.start);
        let (mut shown, mut at, end) = (String::new(), before, before + part.len());
        for secret in secrets.into_iter().filter(|secret| secret.end > before && secret.start < end) {
            shown += &around[at..secret.start.max(at)];
            if !shown.ends_with(MASK) {
                shown += MASK;
            }
            at = secret.end.clamp(at, end);
        }
        shown + &around[at..end]
    }

    fn find(&self, text: &str) -> Vec<Range<usize>> {
        static LONG_RUNS: LazyLock<[Regex; 2]> =
            LazyLock::new(|| ["[A-Za-z0-9+/_=-]{20,}", "[A-Za-z0-9+]{20,}"].map(pattern));
        let by_rule = RULES.iter().flat_map(|rule| rule.captures_iter(text)).filter_map(|found| found.get(1));
        let random = LONG_RUNS.iter().flat_map(|run| run.find_iter(text)).filter(|run| looks_random(run.as_str()));
        let known = self.known.iter().flat_map(|secret| text.match_indices(secret.as_str()));
        by_rule.chain(random).map(|found| found.range()).chain(known.map(|(at, hit)| at..at + hit.len())).collect()
    }
}

/// Whether a command or a path names a file that holds little but secrets.
pub fn names_secret_file(target: &str) -> bool {
    static FILE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?i)(?:\.(?:env(?:rc|\.[a-z.]+)?|pem|key|p12|tfvars|npmrc|pypirc|netrc|pgpass|git-credentials)"#,
            r#"|id_(?:rsa|ecdsa|ed25519)|(?:credentials|secrets?|auth)\.(?:json|ya?ml|toml)|/credentials|kube/config)"#,
            r#"(?:$|[\s"';|&)])"#
        ))
    });
    FILE.is_match(target)
}

/// Generated keys switch between digits, small letters and capitals far more often than words and paths do.
fn looks_random(run: &str) -> bool {
    let switches = run.as_bytes().windows(2).filter(|pair| {
        let (a, b) = (pair[0], pair[1]);
        a.is_ascii_lowercase() && b.is_ascii_uppercase()
            || a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() && a.is_ascii_digit() != b.is_ascii_digit()
    });
    let unbroken = run.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'+');
    let has_digit = run.bytes().any(|byte| byte.is_ascii_digit());
    switches.count() * 9 >= run.len() * 2 || unbroken && has_digit && run.len() >= 24
}
