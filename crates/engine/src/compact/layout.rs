//! How tools lay out their output: what they put in front of a line, and the lines that say which file follows.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gutter {
    None,
    /// A line number, as reads have.
    Number,
    /// A path and a line number, or `Line 12:`, as search hits have.
    Hit,
}

/// What stands in front of a line, and the line's own text.
pub fn without_gutter(line: &str) -> (Gutter, &str) {
    let trimmed = line.trim_ascii_start();
    if let Some(rest) = after_number(trimmed) {
        return (Gutter::Number, rest);
    }
    if let Some(rest) = trimmed.strip_prefix("Line ").and_then(after_number) {
        return (Gutter::Hit, rest);
    }
    let mut dotted = false;
    for (at, byte) in line.bytes().enumerate().take_while(|(_, byte)| !matches!(byte, b' ' | b'\t' | b'"' | b'(')) {
        dotted |= byte == b'.';
        if dotted
            && matches!(byte, b':' | b'-')
            && let Some(rest) = after_number(&line[at + 1..])
        {
            return (Gutter::Hit, rest);
        }
    }
    (Gutter::None, line)
}

fn after_number(text: &str) -> Option<&str> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    text[digits..].strip_prefix(['\t', '→', ':', '-', '|', '.']).filter(|_| digits > 0)
}

/// The file or folder that a line says the next lines are from: in a diff, grouped search hits, `head` or `ls -R`.
pub fn section(line: &str) -> Option<&str> {
    let line = line.trim_ascii_end();
    match line.as_bytes().first()? {
        b' ' | b'\t' | b'+' | b'-' | b'#' => None,
        _ if line.starts_with("diff --git ") => line.rsplit_once(" b/").map(|(_, path)| path),
        _ if line.starts_with("==> ") => line.get(4..)?.strip_suffix(" <=="),
        _ => line.strip_suffix(':').filter(|path| {
            let is_absolute = path.starts_with('/') && !path.starts_with("//") || path.get(1..3) == Some(":\\");
            (is_absolute || path.contains('/') && !path.contains(' ')) && without_gutter(line).0 == Gutter::None
        }),
    }
}
