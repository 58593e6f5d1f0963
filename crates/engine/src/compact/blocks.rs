//! Cuts an output into the runs of whole lines that are kept or set aside together.

use super::layout::{section, without_gutter};
use crate::text::lines_with_ends;
use std::ops::Range;

/// Anything shorter does not read as code or a log does.
pub const MIN_BYTES: usize = 160;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// Its place in the output, with the closing newline.
    pub bytes: Range<usize>,
    /// Line numbers, from 1.
    pub lines: Range<usize>,
    /// The place of the line above it that says which file it is from, unless it starts with such a line.
    heading: Option<Range<usize>>,
}

/// A place between two lines.
struct Seam {
    byte: usize,
    /// How much a cut here would tear, as the bytes that a block may grow by to avoid it.
    tear: usize,
    /// The line below says which file follows.
    heads_section: bool,
}

/// Blocks that cover `output` in order and end where its text does: between statements, paragraphs and files.
/// Only an output's sole block can be under [`MIN_BYTES`].
pub fn split(output: &str) -> Vec<Block> {
    let (seams, mut blocks, mut start, mut heading) = (seams(output), Vec::new(), 0, None);
    while start + 1 < seams.len() {
        let mut best = (usize::MAX, seams.len() - 1);
        for (end, seam) in seams.iter().enumerate().skip(start + 1) {
            let (size, left) = (seam.byte - seams[start].byte, output.len() - seam.byte);
            if size >= best.0 {
                break;
            }
            if size >= MIN_BYTES && (left == 0 || left >= MIN_BYTES) {
                best = best.min((size + seam.tear, end));
            }
        }
        blocks.push(Block {
            bytes: seams[start].byte..seams[best.1].byte,
            lines: start + 1..best.1 + 1,
            heading: heading.clone().filter(|_| !seams[start].heads_section),
        });
        let own = (start..best.1).rfind(|line| seams[*line].heads_section);
        heading = own.map(|line| seams[line].byte..seams[line + 1].byte).or(heading);
        start = best.1;
    }
    blocks
}

/// The seam above each line, and the output's end.
fn seams(output: &str) -> Vec<Seam> {
    let (mut seams, mut byte, mut above) = (Vec::new(), 0, &b""[..]);
    for line in lines_with_ends(output) {
        let text = without_gutter(line).1.as_bytes();
        let indent = text.iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'+' | b'-'));
        let (indent, depth) =
            indent.fold((0, 0), |(count, depth), byte| (count + 1, depth + if *byte == b'\t' { 4 } else { 1 }));
        let (body, heads_section) = (text[indent..].trim_ascii_end(), section(line).is_some());
        let tear = match (above, body) {
            _ if heads_section => 0,
            (_, [] | [b'}' | b')' | b']' | b'.' | b'|' | b'&' | b'?', ..] | [b'*', b'/']) => 300,
            ([], _) | (_, [b'@', b'@', ..]) => 30,
            ([.., b'{' | b'(' | b'[' | b':' | b'='] | [b'/' | b'#' | b'@' | b'*', ..], _) => 200,
            ([.., b'}' | b';' | b')' | b'.'], _) => 90,
            _ => 140,
        };
        seams.push(Seam { byte, tear: tear + 4 * depth.min(24), heads_section });
        (byte, above) = (byte + line.len(), body);
    }
    seams.push(Seam { byte, tear: 0, heads_section: false });
    seams
}

/// For each block, the file that it is from, if that is said only in a line above it.
pub fn sections<'a>(output: &'a str, blocks: &[Block]) -> Vec<Option<&'a str>> {
    blocks.iter().map(|block| section(&output[block.heading.clone()?])).collect()
}
