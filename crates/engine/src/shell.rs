//! Which files a shell command prints and which it changes, as far as its words tell.

#[derive(Debug, Default)]
pub struct Effects {
    pub printed: Vec<String>,
    pub changed: Vec<String>,
    /// It shows something besides files.
    pub does_more: bool,
    /// It searches or lists files.
    pub searches: bool,
}

/// One program with its arguments, unquoted.
#[derive(Default)]
pub struct Simple {
    pub words: Vec<String>,
    /// The files that its output is redirected to.
    targets: Vec<String>,
    piped_into: bool,
    /// It follows `&&`, so it runs only if all before it went well.
    pub chained: bool,
}

pub fn effects(command: &str) -> Effects {
    let mut effects = Effects::default();
    for Simple { words, targets, piped_into, .. } in simple_commands(command) {
        let words: Vec<&str> = words.iter().map(String::as_str).skip_while(|word| word.contains('=')).collect();
        let redirected = !targets.is_empty();
        effects.changed.extend(targets.into_iter().filter(|target| !target.starts_with("/dev/")));
        let in_place = |word: &&str| ["-i", "-pi", "-Ei", "--in-place"].iter().any(|flag| word.starts_with(flag));
        match words[..] {
            [] | ["cd" | "echo" | "printf" | "pwd" | "true", ..] => {}
            ["sed" | "perl", ref rest @ ..] if rest.iter().any(in_place) => effects.changed.extend(operands(rest, 1)),
            ["tee" | "rm" | "mv", ref rest @ ..] => effects.changed.extend(operands(rest, 0)),
            ["git", "checkout" | "restore" | "rm" | "mv", ref rest @ ..] => effects.changed.extend(operands(rest, 0)),
            [_, ref rest @ ..] if rewrites(&words) => effects.changed.extend(operands(rest, 0)),
            ["cp", .., target] => effects.changed.push(target.into()),
            ["sed", ref rest @ ..] if !redirected => effects.printed.extend(operands(rest, 1)),
            ["cat" | "head" | "tail" | "nl" | "bat", ref rest @ ..] if !redirected => {
                effects.printed.extend(operands(rest, 0));
            }
            ["rg" | "grep" | "find" | "fd" | "ls" | "tree", ..] | ["git", "grep" | "ls-files", ..] => {
                effects.searches |= !piped_into;
                effects.does_more = true;
            }
            _ => effects.does_more = true,
        }
    }
    effects
}

/// Whether a command formats or mends the files that it is given.
fn rewrites(words: &[&str]) -> bool {
    let formats = matches!(words, ["rustfmt" | "black" | "isort", ..] | ["ruff", "format", ..])
        || matches!(words[0], "gofmt" | "goimports") && words.contains(&"-w");
    words.contains(&"--write") || words.contains(&"--fix") || formats && !words.contains(&"--check")
}

/// The arguments that name files, after `scripts` others.
fn operands<'a>(words: &'a [&str], scripts: usize) -> impl Iterator<Item = String> + 'a {
    let operands = words.iter().filter(|word| !word.is_empty() && !word.starts_with(['-', '+'])).skip(scripts);
    operands.filter(|word| word.contains(|c: char| c.is_alphabetic())).map(|word| (*word).to_owned())
}

pub fn simple_commands(command: &str) -> Vec<Simple> {
    let (mut all, mut open) = (Vec::new(), Simple::default());
    // `redirect` is the operator that the word in hand follows; `document` ends a here-document.
    let (mut word, mut quote, mut redirect, mut document) = (String::new(), None, String::new(), None::<String>);
    let mut chars = command.chars().chain(['\n']).peekable();
    while let Some(c) = chars.next() {
        match (c, quote) {
            ('\\', None | Some('"')) => match chars.next_if(|next| !next.is_alphanumeric()) {
                Some(escaped) => word.extend(Some(escaped).filter(|c| *c != '\n')),
                None => word.push(c),
            },
            (_, Some(closing)) if c == closing => quote = None,
            ('\'' | '"', None) => quote = Some(c),
            ('>', None) if word == "2" => (word, redirect) = (String::new(), "2>".into()),
            ('&', None) if word.is_empty() && !redirect.is_empty() => redirect.push(c),
            (' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>', None) => {
                if !word.is_empty() {
                    let word = std::mem::take(&mut word);
                    match std::mem::take(&mut redirect).as_str() {
                        "" | "<" => open.words.push(word),
                        ">" | ">>" => open.targets.push(word),
                        "<<" => document = Some(word.trim_start_matches('-').into()),
                        _ => {}
                    }
                }
                if matches!(c, '<' | '>') {
                    redirect.push(c);
                } else if !matches!(c, ' ' | '\t' | '\r') {
                    let piped_into = c == '|' && chars.next_if_eq(&'|').is_none();
                    let chained = c == '&' && chars.next_if_eq(&'&').is_some();
                    all.push(std::mem::replace(&mut open, Simple { piped_into, chained, ..Simple::default() }));
                }
                if let Some(end) = document.take_if(|_| c == '\n') {
                    let mut line =
                        || chars.peek().is_some().then(|| chars.by_ref().take_while(|c| *c != '\n').collect());
                    while line().is_some_and(|line: String| line.trim() != end) {}
                }
            }
            _ => word.push(c),
        }
    }
    all
}
