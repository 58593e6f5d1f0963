//! A Bloom filter of the three-byte runs in an original, which lets a search skip most texts unread.
//! It is part of the store's format.

use bursar_engine::archive::Original;

/// A bit for each byte of text leaves about two thirds of the bits clear. Long texts repeat their runs.
pub fn of(original: &Original) -> Vec<u8> {
    let mut bits = vec![0; ((original.title.len() + original.text.len()) / 8).clamp(32, 4096)];
    for hash in hashes(&original.title.to_lowercase()).chain(hashes(&original.text.to_lowercase())) {
        let (byte, mask) = place(hash, bits.len());
        bits[byte] |= mask;
    }
    bits
}

/// The runs of some lower-case words.
pub struct Probe(Vec<u32>);

impl Probe {
    pub fn new(words: &[String]) -> Probe {
        Probe(words.iter().flat_map(|word| hashes(word)).collect())
    }

    pub fn may_be_in(&self, bits: &[u8]) -> bool {
        let mut places = self.0.iter().map(|&hash| place(hash, bits.len()));
        places.all(|(byte, mask)| bits.get(byte).is_none_or(|byte| byte & mask != 0))
    }
}

fn hashes(text: &str) -> impl Iterator<Item = u32> {
    text.as_bytes().windows(3).map(|run| u32::from_le_bytes([run[0], run[1], run[2], 1]).wrapping_mul(0x9E37_79B1))
}

fn place(hash: u32, bytes: usize) -> (usize, u8) {
    let bit = (u64::from(hash) * bytes as u64 * 8) >> 32;
    ((bit / 8) as usize, 1 << (bit % 8))
}
