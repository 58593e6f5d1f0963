//! Joins a remote judge's view of whole outputs with the embedded judge's view of their blocks.

use bursar_engine::judge::Candidate;

/// The worth of a byte falls by this many halvings from the first block to the last, so that the order outweighs
/// the size of any marker. An `f32` holds the range.
const SPAN: f32 = 160.0;

fn size(candidate: &Candidate) -> usize {
    candidate.blocks.iter().map(|block| block.bytes.len()).sum()
}

/// The candidates by how near the embedded judge puts them to the cut, when `share` of their bytes stays.
pub fn most_doubtful_first(candidates: &[Candidate], worth: &[Vec<f32>], share: f64) -> Vec<usize> {
    let density = |at: usize| worth[at].iter().sum::<f32>() / size(&candidates[at]).max(1) as f32;
    let mut best_first: Vec<(f32, usize)> = (0..candidates.len()).map(|at| (density(at), at)).collect();
    best_first.sort_by(|a, b| b.0.total_cmp(&a.0));
    let cut = (candidates.iter().map(size).sum::<usize>() as f64 * share) as usize;
    let mut above = 0;
    let distance = |(_, at): (f32, usize)| {
        let start = above;
        above += size(&candidates[at]);
        (cut.clamp(start, above).abs_diff(cut), at)
    };
    let mut nearest_first: Vec<(usize, usize)> = best_first.into_iter().map(distance).collect();
    nearest_first.sort_unstable();
    nearest_first.into_iter().map(|(_, at)| at).collect()
}

/// The blocks of the outputs that have a `needed` probability trade places in the embedded ranking until they stand
/// in that order. The others keep their places, so a missing or invalid answer never drops an output.
pub fn merge(candidates: &[Candidate], mut worth: Vec<Vec<f32>>, needed: &[Option<f32>]) -> Vec<Vec<f32>> {
    let bytes = |(at, block): (usize, usize)| candidates[at].blocks[block].bytes.len().max(1) as f32;
    let density = |place: (usize, usize)| worth[place.0][place.1] / bytes(place);
    let blocks = candidates.iter().enumerate().rev().flat_map(|(at, c)| (0..c.blocks.len()).map(move |b| (at, b)));
    let mut ranking: Vec<(usize, usize)> = blocks.collect();
    ranking.sort_by(|&a, &b| density(b).total_cmp(&density(a)));
    let mut judged: Vec<_> = ranking.iter().filter_map(|&place| Some((needed[place.0]?, place))).collect();
    judged.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (slot, (_, place)) in ranking.iter_mut().filter(|place| needed[place.0].is_some()).zip(judged) {
        *slot = place;
    }
    for (rank, &place) in ranking.iter().enumerate() {
        worth[place.0][place.1] = bytes(place) * (SPAN * (0.5 - rank as f32 / ranking.len() as f32)).exp2();
    }
    worth
}
