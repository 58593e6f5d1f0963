//! Finds known phrases in English and Chinese text. Unlike a set of regular expressions, a lexicon costs next to
//! nothing to build, which keeps the first question as quick as the rest.

use rustc_hash::FxHashMap;

/// The hash of a word's stem, or of a run of words. Model files store these, so the function must not change.
pub type Word = u32;

pub const fn word(text: &str) -> Word {
    let (bytes, mut hash, mut at) = (text.as_bytes(), 0x811c_9dc5_u32, 0);
    while at < bytes.len() {
        hash = (hash ^ bytes[at].to_ascii_lowercase() as u32).wrapping_mul(0x0100_0193);
        at += 1;
    }
    hash
}

pub const fn join(first: Word, second: Word) -> Word {
    (first.rotate_left(13) ^ 0x9e37_79b9).wrapping_mul(0x85eb_ca6b).wrapping_add(second)
}

/// Numbers that say something by themselves. All others are one word.
const HTTP_STATUSES: [&str; 11] = ["401", "402", "403", "404", "408", "429", "500", "502", "503", "504", "529"];

/// Splits at punctuation and inside `camelCase`, but not `snake_case`. Each Chinese character is a word.
pub fn words(text: &str) -> Vec<Word> {
    let mut found = Vec::with_capacity(text.len() / 4);
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let bytes = rest.as_bytes();
        let mut length = first.len_utf8();
        if first.is_ascii_digit() {
            length = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
            found.push(word(if HTTP_STATUSES.contains(&&rest[..length]) { &rest[..length] } else { "0" }));
        } else if first.is_ascii_alphabetic() {
            let goes_on = |pair: &&[u8]| {
                pair[1] == b'_'
                    || pair[1].is_ascii_lowercase()
                    || pair[1].is_ascii_uppercase() && !pair[0].is_ascii_lowercase()
            };
            length += bytes.windows(2).take_while(goes_on).count();
            let (letters, after) = rest.split_at(length);
            let ending = after.strip_prefix(['\'', '’']).unwrap_or("");
            let ending = &ending[..ending.bytes().take_while(u8::is_ascii_alphabetic).count()];
            let contracted =
                ["t", "s", "m", "d", "re", "ve", "ll"].iter().any(|known| ending.eq_ignore_ascii_case(known));
            if contracted {
                length += after.chars().next().map_or(0, char::len_utf8) + ending.len();
            }
            match negated(letters, contracted && ending.eq_ignore_ascii_case("t")) {
                Some(verb) => found.extend([stem(verb), word("not")]),
                None => found.push(stem(letters)),
            }
        } else if first.is_alphabetic() {
            found.push(word(&rest[..length]));
        }
        rest = &rest[length..];
    }
    found
}

/// The verb in "doesn't", "doesnt" or "cannot".
fn negated(letters: &str, before_apostrophe_t: bool) -> Option<&str> {
    match word(letters) {
        whole if whole == word("cannot") || whole == word("cant") => Some("can"),
        whole if whole == word("wont") || before_apostrophe_t && whole == word("won") => Some("will"),
        whole if before_apostrophe_t => Some(if whole == word("can") { "can" } else { &letters[..letters.len() - 1] }),
        whole if [word("dont"), word("doesnt"), word("didnt"), word("isnt"), word("couldnt")].contains(&whole) => {
            Some(&letters[..letters.len() - 2])
        }
        _ => None,
    }
}

/// Joins a word's regular forms: "race", "races", "raced" and "racing"; "drop" and "dropped"; "retry" and "retries".
fn stem(letters: &str) -> Word {
    let mut stem = letters;
    for endings in [&["s"][..], &["ing", "ed", "e"], &["y", "i"]] {
        let cut = |ending: &&str| {
            let length = stem.len().checked_sub(ending.len()).filter(|&length| length >= 3)?;
            stem[length..].eq_ignore_ascii_case(ending).then(|| &stem[..length])
        };
        // Without its "e", "note" would be "not".
        stem = endings.iter().find_map(cut).filter(|cut| !cut.eq_ignore_ascii_case("not")).unwrap_or(stem);
    }
    // "Stall" is not "stale".
    if matches!(stem.as_bytes(), [_, _, .., a, b] if a.eq_ignore_ascii_case(b) && !a.eq_ignore_ascii_case(&b'l')) {
        stem = &stem[..stem.len() - 1];
    }
    word(stem)
}

/// Drops the middle of a list that is longer than `most`, so that no input makes a question slow.
pub fn keep_ends<T>(pieces: &mut Vec<T>, most: usize) {
    if pieces.len() > most {
        pieces.drain(most / 2..pieces.len() - most / 2);
    }
}

/// Phrases that mean the same to the judge.
#[derive(Debug)]
pub struct Group {
    pub name: &'static str,
    /// What sort of group it is; each lexicon has its own sorts.
    pub sort: &'static str,
    pub weight: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct Hit<'a> {
    pub group: &'a Group,
    /// The position of its first word.
    pub at: usize,
    pub length: usize,
}

impl Group {
    /// Whether one of `kinds` is its name or its sort.
    pub fn is(&self, kinds: &[&str]) -> bool {
        kinds.contains(&self.sort) || kinds.contains(&self.name)
    }
}

impl Hit<'_> {
    pub fn is(&self, kinds: &[&str]) -> bool {
        self.group.is(kinds)
    }

    pub fn end(&self) -> usize {
        self.at + self.length
    }
}

pub struct Lexicon {
    groups: Vec<Group>,
    /// Every phrase with its group, and every beginning of one with none.
    phrases: FxHashMap<Word, Option<u8>>,
}

impl Lexicon {
    /// A group starts with `[name sort weight]`. Commas and line ends part its phrases, and `a/b` is either word.
    pub fn parse(source: &'static str) -> Lexicon {
        let phrases = FxHashMap::with_capacity_and_hasher(source.len() / 4, Default::default());
        let mut lexicon = Lexicon { groups: Vec::new(), phrases };
        for line in source.lines().filter(|line| !line.starts_with('#')) {
            if let Some(header) = line.strip_prefix('[') {
                let mut fields = header.trim_end_matches(']').split(' ');
                let mut field = || fields.next().unwrap_or("");
                lexicon.groups.push(Group { name: field(), sort: field(), weight: field().parse().unwrap_or(0.0) });
            } else {
                line.split(',')
                    .map(str::trim)
                    .filter(|phrase| !phrase.is_empty())
                    .for_each(|phrase| lexicon.add(phrase));
            }
        }
        lexicon
    }

    fn add(&mut self, phrase: &str) {
        let mut beginnings = vec![0];
        // Most phrases have no choices, and are read in one piece.
        for slot in phrase.split(if phrase.contains('/') { ' ' } else { ',' }) {
            let mut longer = Vec::new();
            for choice in slot.split('/').map(words) {
                longer.extend(beginnings.iter().map(|&beginning| {
                    choice.iter().fold(beginning, |so_far, &next| {
                        self.phrases.entry(so_far).or_default();
                        join(so_far, next)
                    })
                }));
            }
            beginnings = longer;
        }
        let group = u8::try_from(self.groups.len() - 1).ok();
        self.phrases.extend(beginnings.into_iter().map(|whole| (whole, group)));
    }

    /// The longest phrase at each place, left to right, without overlaps.
    pub fn find(&self, words: &[Word]) -> Vec<Hit<'_>> {
        let (mut hits, mut at) = (Vec::new(), 0);
        while at < words.len() {
            let runs = words[at..].iter().scan(0, |so_far, &next| {
                *so_far = join(*so_far, next);
                self.phrases.get(so_far)
            });
            let longest = runs.zip(1..).filter_map(|(group, length)| Some((usize::from((*group)?), length))).last();
            hits.extend(longest.map(|(group, length)| Hit { group: &self.groups[group], at, length }));
            at += longest.map_or(1, |(_, length)| length);
        }
        hits
    }
}
