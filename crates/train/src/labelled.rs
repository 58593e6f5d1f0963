//! The model-labelled files in `data`.

/// Each line of a file with the `[label]` that it stands under.
pub fn lines(file: &'static str) -> Vec<(&'static str, String)> {
    let (mut lines, mut label) = (Vec::new(), "");
    for line in file.lines().filter(|line| !line.is_empty() && !line.starts_with("# ")) {
        match line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(header) => label = header,
            None => lines.push((label, line.replace("\\n", "\n"))),
        }
    }
    lines
}
