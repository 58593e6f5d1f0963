//! Cuts an output into the runs of whole lines that are kept or set aside together.

use std::ops::Range;

/// Anything shorter does not read as code or a log does.
pub const MIN_BYTES: usize = 160;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// Its place in the output, with the closing newline.
    pub bytes: Range<usize>,
    /// Line numbers, from 1.
    pub lines: Range<usize>,
}

/// Blocks that cover `output` in order. Only an output's sole block can be under [`MIN_BYTES`].
pub fn split(output: &str) -> Vec<Block> {
    let mut blocks = Vec::with_capacity(output.len() / MIN_BYTES + 1);
    let mut open = Block { bytes: 0..0, lines: 1..1 };
    for line in output.split_inclusive('\n') {
        open.bytes.end += line.len();
        open.lines.end += 1;
        let left = output.len() - open.bytes.end;
        if left == 0 || open.bytes.len() >= MIN_BYTES && left >= MIN_BYTES {
            let next = Block { bytes: open.bytes.end..open.bytes.end, lines: open.lines.end..open.lines.end };
            blocks.push(std::mem::replace(&mut open, next));
        }
    }
    blocks
}
