//! Joins the hosts' own history with bursar's ledger. Either may know requests that the other does not.

use crate::{Account, drop_copies};
use bursar_engine::ledger::{Spend, Spender};
use bursar_history::spending::{Billed, Spending};
use bursar_protocol::Millis;
use bursar_protocol::transcript::Usage;
use bursar_store::{Filter, Store, StoreError};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use std::ops::Range;

/// The sessions with requests in `period`, oldest first, each with its children's requests.
pub fn accounts(
    history: Vec<Spending>,
    store: Option<&Store>,
    period: Range<Millis>,
) -> Result<Vec<Account>, StoreError> {
    let mut accounts = of_history(history);
    if let Some(store) = store {
        add_ledger(&mut accounts, store)?;
    }
    for account in &mut accounts {
        account.spends.retain(|spend| period.contains(&spend.time));
        account.spends.sort_by_key(|spend| spend.time);
        account.decisions.retain(|decision| period.contains(&decision.time));
    }
    accounts.retain(|account| !account.spends.is_empty());
    accounts.sort_by_key(|account| account.spends[0].time);
    Ok(accounts)
}

fn of_history(mut history: Vec<Spending>) -> Vec<Account> {
    // A parent comes before its children, and an origin before its forks.
    history.sort_by_key(|session| (session.created, session.is_fork));
    let (mut accounts, mut places) = (Vec::<Account>::new(), FxHashMap::<String, usize>::default());
    for Spending { id, format, directory, parent, created, is_fork, requests } in history {
        let root = parent.as_ref().and_then(|parent| places.get(parent)).copied();
        let place = *places.entry(id.clone()).or_insert_with(|| {
            root.unwrap_or_else(|| {
                let copies_before = if is_fork { Millis::MAX } else { created };
                accounts.push(Account {
                    id,
                    host: format.name().into(),
                    project: directory,
                    copies_before,
                    ..Account::default()
                });
                accounts.len() - 1
            })
        });
        let spend = |Billed { time, model, usage, usd, by_child }| {
            let spender = if by_child || parent.is_some() { Spender::Child } else { Spender::Parent };
            Spend::new(time, spender, model, usage, (usd > 0.0).then_some(usd))
        };
        let spends = &mut accounts[place].spends;
        // One session may be in two files, as after a copy.
        let known: FxHashSet<_> = spends.iter().filter(|_| root.is_none()).map(|s| (s.time, s.usage)).collect();
        let is_new =
            |billed: &Billed| billed.usage != Usage::default() && !known.contains(&(billed.time, billed.usage));
        spends.extend(requests.into_iter().filter(is_new).map(spend));
    }
    drop_copies(&mut accounts);
    accounts
}

fn add_ledger(accounts: &mut Vec<Account>, store: &Store) -> Result<(), StoreError> {
    let places: FxHashMap<String, usize> = accounts.iter().enumerate().map(|(at, one)| (one.id.clone(), at)).collect();
    for session in store.sessions()? {
        let filter = Filter { session: Some(session.id.clone()), ..Filter::default() };
        let place = places.get(&session.id).copied().unwrap_or_else(|| {
            let host = session.format.map_or("", |format| format.name()).into();
            accounts.push(Account {
                id: session.id,
                host,
                project: session.directory.unwrap_or_default(),
                ..<_>::default()
            });
            accounts.len() - 1
        });
        let account = &mut accounts[place];
        account.decisions = store.decisions(&filter)?.into_iter().map(|entry| entry.record).collect();
        // The two record different times for a child's request, so requests are matched by their usage, in order.
        let mut unmatched = FxHashMap::<_, VecDeque<usize>>::default();
        for (at, spend) in account.spends.iter().enumerate() {
            unmatched.entry((spend.spender as u8, spend.usage)).or_default().push_back(at);
        }
        for spend in store.spends(&filter)?.into_iter().map(|entry| entry.record) {
            match unmatched.get_mut(&(spend.spender as u8, spend.usage)).and_then(VecDeque::pop_front) {
                // The host's own figure is what the user has seen.
                Some(at) => account.spends[at] = Spend { usd: account.spends[at].usd.or(spend.usd), ..spend },
                None => account.spends.push(spend),
            }
        }
    }
    Ok(())
}
