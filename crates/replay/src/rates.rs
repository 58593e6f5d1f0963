//! Recovers a model's prices from what its host charged for each request.

use bursar_engine::price::{self, RELATIVE};
use bursar_protocol::model::{LongPromptPrice, Model, Price};
use bursar_protocol::transcript::{Reply, Usage};

/// Bills this close count as the same.
const TOLERANCE: f64 = 0.005;

type Bill = (Usage, f64);

pub fn price([input, output, cache_read, cache_write]: [f64; 4]) -> Price {
    Price { input, output, cache_read, cache_write }
}

/// `None` where the host recorded no charges, or the `listed` prices give them. A host that charged nothing, as on a
/// subscription or a local model, has no price.
pub fn recorded(replies: &[&Reply], listed: &Model) -> Option<(Price, Vec<LongPromptPrice>)> {
    let mut bills: Vec<Bill> = replies.iter().filter_map(|reply| reply.usage.zip(reply.usd)).collect();
    bills.retain(|(usage, _)| usage.context() > 0);
    if bills.iter().all(|(_, usd)| *usd <= 0.0) {
        return bills.first().map(|_| Default::default());
    }
    bills.retain(|(_, usd)| *usd > 0.0);
    if explains(listed, &bills) {
        return None;
    }
    let guess = if price::is_priced(listed) { listed.price } else { RELATIVE };
    let exact = |bills: &[Bill]| {
        let model = Model { price: fit(bills, guess, 1e-10), ..Model::default() };
        (!bills.is_empty() && explains(&model, bills)).then_some(model.price)
    };
    let tiered = [100_000, 128_000, 200_000, 256_000, 272_000, 512_000].into_iter().map(|above| {
        let (long, short): (Vec<Bill>, Vec<Bill>) = bills.iter().partition(|(usage, _)| usage.context() > above);
        Some((exact(&short)?, vec![LongPromptPrice { above, price: exact(&long)? }]))
    });
    // Prices that moved during the session leave only their average.
    let average = || (fit(&bills, guess, 1e6), Vec::new());
    Some(exact(&bills).map(|price| (price, Vec::new())).or_else(|| tiered.flatten().next()).unwrap_or_else(average))
}

fn explains(model: &Model, bills: &[Bill]) -> bool {
    bills.iter().all(|(usage, paid)| price::usd(model, usage).is_some_and(|usd| (usd - paid).abs() <= TOLERANCE * paid))
}

/// Least squares. `pull` draws each price towards the `guess`, scaled to the total, and settles those that the
/// bills leave open.
fn fit(bills: &[Bill], guess: Price, pull: f64) -> Price {
    let guess = [guess.input, guess.output, guess.cache_read, guess.input.max(guess.cache_write)];
    let parts = |Usage { input, output, cache_read, cache_write }: Usage| -> [f64; 4] {
        std::array::from_fn(|kind| guess[kind] * f64::from([input, output, cache_read, cache_write][kind]) / 1e6)
    };
    let paid: f64 = bills.iter().map(|(_, usd)| usd).sum();
    let scale = paid / bills.iter().flat_map(|(usage, _)| parts(*usage)).sum::<f64>();
    // The normal equations for each price as a multiple of its guess, with the right-hand side last.
    let mut rows = [[0.0; 5]; 4];
    for (kind, row) in rows.iter_mut().enumerate() {
        (row[kind], row[4]) = (pull, pull);
        for (usage, usd) in bills {
            let shares = parts(*usage).map(|part| part * scale / usd);
            row.iter_mut().zip(shares.into_iter().chain([1.0])).for_each(|(sum, share)| *sum += shares[kind] * share);
        }
    }
    for pivot in 0..4 {
        let unit = rows[pivot].map(|value| value / rows[pivot][pivot]);
        rows = rows.map(|row| std::array::from_fn(|column| row[column] - row[pivot] * unit[column]));
        rows[pivot] = unit;
    }
    let mut found = price(std::array::from_fn(|kind| (rows[kind][4] * scale * guess[kind]).max(0.0)));
    if bills.iter().all(|(usage, _)| usage.cache_write == 0) {
        found.cache_write = 0.0;
    }
    found
}
