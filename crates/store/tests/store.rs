use bursar_engine::archive::{Archive, MemoryArchive, Original};
use bursar_engine::ledger::{Decision, Mark, Record};
use bursar_protocol::config::Job;
use bursar_protocol::wire::Format;
use bursar_store::{Filter, Opened, Store};
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::tempdir;

#[cfg(test)]
mod helpers {
    use super::*;

    pub fn open(data: &Path, id: &str, file: Option<&Path>, forked_from: Option<&str>) -> (Store, Opened) {
        let mut store = Store::open(data).unwrap();
        let opened = store.open_session(id, Format::Pi, "/project", file.and_then(Path::to_str), forked_from, 1);
        (store, opened.unwrap())
    }

    pub fn put(store: &Store, session: &str, text: &str) -> String {
        let original = Original::new("read a.txt".into(), text);
        store.archive(session).put(vec![original.clone()]).unwrap();
        original.handle
    }

    pub fn paths(root: &Path) -> Vec<PathBuf> {
        let below = fs::read_dir(root).into_iter().flatten().flat_map(|entry| paths(&entry.unwrap().path()));
        below.chain([root.to_owned()]).collect()
    }

    pub fn on_disk(root: &Path, text: &str) -> bool {
        paths(root).iter().flat_map(fs::read).any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    }
}
use helpers::*;

fn decision(time: i64, job: Job, reason: &str) -> Record {
    Record::Decision(Decision { time, job, action: "stay".into(), reason: reason.into(), detail: Default::default() })
}

#[test]
fn a_fork_inherits_what_its_parent_had_and_nothing_later() {
    let data = tempdir().unwrap();
    let (parent, _) = open(data.path(), "parent", Some(Path::new("/sessions/p.jsonl")), None);
    let early = put(&parent, "parent", "early\0 text\r\n");
    parent.commit(Some("parent"), Some("{\"n\":1}"), &[]).unwrap();

    let (fork, opened) = open(data.path(), "fork", None, Some("/sessions/p.jsonl"));
    assert_eq!(opened, Opened { state: None, parent_state: Some("{\"n\":1}".into()) });
    fork.commit(Some("fork"), Some("{}"), &[]).unwrap();
    let late = put(&parent, "parent", "late text");
    assert_eq!(
        open(data.path(), "fork", None, Some("parent")).1,
        Opened { state: Some("{}".into()), parent_state: None }
    );

    assert_eq!(fork.archive("fork").get(&late), Ok(None));
    assert_eq!(fork.archive("stranger").get(&early), Ok(None));
    assert_eq!(parent.forget(&["parent".into()]).unwrap().originals, 1);
    assert_eq!(fork.archive("fork").get(&early).unwrap().unwrap().text, "early\0 text\r\n");
}

#[test]
fn search_agrees_with_a_plain_scan() {
    let data = tempdir().unwrap();
    let (store, mut plain, mut random) =
        (Store::open(data.path()).unwrap(), MemoryArchive::default(), fastrand::Rng::with_seed(7));
    let letters: Vec<char> = "abcABÉé中İ_ \n".chars().collect();
    let mut text =
        |most: usize| (0..random.usize(1..most)).map(|_| letters[random.usize(..letters.len())]).collect::<String>();
    let originals: Vec<Original> = (0..200).map(|_| Original::new(text(9), &text(400))).collect();
    store.archive("other").put(originals[100..].to_vec()).unwrap();
    store.archive("mine").put(originals[..150].to_vec()).unwrap();
    plain.put(originals[..150].to_vec()).unwrap();
    let mut hits = 0;
    for round in 0..200 {
        let words = [text(6).to_lowercase(), text(3).to_lowercase()];
        let found = store.archive("mine").search(&words, round % 3, 20).unwrap();
        assert_eq!(found, plain.search(&words, round % 3, 20).unwrap());
        hits += found.len();
    }
    assert!(hits > 500);
}

#[test]
fn an_unsaved_session_leaves_only_its_marks() {
    let data = tempdir().unwrap();
    let store = Store::open(data.path()).unwrap();
    let mark = Mark { scope: "go/*".into(), until: 100, reason: "weekly".into() };
    store.commit(None, Some("PRIVATE"), &[decision(1, Job::Think, "PRIVATE"), Record::Mark(mark.clone())]).unwrap();
    assert!(!on_disk(data.path(), "PRIVATE"));
    assert_eq!((store.marks(99).unwrap(), store.marks(100).unwrap()), (vec![mark], vec![]));
    store.commit(None, None, &[Record::Unmark { scope: "go/*".into() }]).unwrap();
    assert_eq!(store.marks(0).unwrap(), []);
}

#[test]
fn decisions_are_filtered() {
    let data = tempdir().unwrap();
    let store = Store::open(data.path()).unwrap();
    store.commit(Some("a"), None, &[decision(1, Job::Think, "1"), decision(2, Job::Compact, "2")]).unwrap();
    store.commit(Some("b"), None, &[decision(3, Job::Think, "3")]).unwrap();
    let reasons = |filter| store.decisions(&filter).unwrap().into_iter().map(|e| e.record.reason).collect::<String>();
    assert_eq!(reasons(Filter::default()), "123");
    assert_eq!(reasons(Filter { session: Some("a".into()), ..Filter::default() }), "12");
    assert_eq!(reasons(Filter { job: Some(Job::Think), ..Filter::default() }), "13");
    assert_eq!(reasons(Filter { since: Some(2), until: Some(3), ..Filter::default() }), "2");
    assert_eq!(reasons(Filter { last: Some(2), ..Filter::default() }), "23");
}

#[test]
fn eight_writers_share_a_new_store() {
    let data = tempdir().unwrap();
    std::thread::scope(|scope| {
        for writer in 0..8 {
            let (data, id) = (data.path(), writer.to_string());
            scope.spawn(move || {
                let (store, _) = open(data, &id, None, None);
                put(&store, &id, "the same text");
                (0..20)
                    .for_each(|time| store.commit(Some(&id), Some("{}"), &[decision(time, Job::Think, "")]).unwrap());
            });
        }
    });
    let store = Store::open(data.path()).unwrap();
    assert_eq!(store.decisions(&Filter::default()).unwrap().len(), 160);
    assert_eq!(store.search(None, &["same".into()], 0, 10).unwrap().len(), 1);
}

#[test]
fn a_newer_foreign_or_damaged_store_is_refused_and_untouched() {
    let run = |file: &Path, sql| rusqlite::Connection::open(file).unwrap().execute_batch(sql).unwrap();
    type Spoil<'a> = &'a dyn Fn(&Path);
    let cases: [(Spoil, &str); 4] = [
        (&|file| run(file, "PRAGMA user_version = 99"), "format 99, and this bursar reads up to format 1; update"),
        (&|file| run(file, "PRAGMA application_id = 5"), "another program's"),
        (&|file| fs::write(file, "not a database, ".repeat(99)).unwrap(), "move its folder away"),
        (&|file| fs::write(file, &fs::read(file).unwrap()[..5000]).unwrap(), "move its folder away"),
    ];
    for (spoil, expected) in cases {
        let data = tempdir().unwrap();
        drop(open(data.path(), "a", None, None));
        let file = data.path().join("store.sqlite");
        spoil(&file);
        let before = fs::read(&file).unwrap();
        let error = Store::open(data.path()).err().unwrap().to_string();
        assert!(error.contains(expected) && error.contains("store.sqlite"), "{error}");
        assert_eq!(fs::read(&file).unwrap(), before);
    }
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_and_no_id_leaves_the_folder() {
    use std::os::unix::fs::PermissionsExt;
    let home = tempdir().unwrap();
    let data = home.path().join("bursar");
    fs::create_dir(&data).unwrap();
    let (store, _) = open(&data, "../../x/\0", None, None);
    assert_eq!(
        store.session_folder("../../x/\0").canonicalize().unwrap().parent(),
        data.join("sessions").canonicalize().ok().as_deref()
    );
    assert!(data.join("store.sqlite-wal").exists());
    for path in paths(&data) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn a_sweep_takes_only_closed_sessions_whose_file_was_deleted() {
    let (data, host) = (tempdir().unwrap(), tempdir().unwrap());
    fs::write(host.path().join("kept"), "").unwrap();
    let start = |id: &str| {
        let (store, _) = open(data.path(), id, Some(&host.path().join(id)), None);
        put(&store, id, id);
        store
    };
    let ids = ["kept", "deleted", "unmounted/session", "unwritten"];
    ids[..3].iter().for_each(|id| drop(start(id)));
    let live = start(ids[3]);
    assert_eq!(live.sweep().unwrap(), 1);
    let held = ids.map(|id| live.archive(id).search(&[], 0, 9).unwrap().len());
    assert_eq!((held, ids.map(|id| live.session_folder(id).exists())), ([1, 0, 1, 1], [true, false, true, true]));
}

#[test]
fn what_is_forgotten_is_gone_from_the_disk_while_others_have_the_store_open() {
    let data = tempdir().unwrap();
    let (other, _) = open(data.path(), "other", None, None);
    let (store, _) = open(data.path(), "secret", None, None);
    for round in 0..30 {
        put(&store, "secret", &format!("SECRET {round} ").repeat(round * round));
        put(&other, "other", &format!("plain {round}"));
        store.commit(Some("secret"), Some("SECRET"), &[decision(1, Job::Think, "SECRET")]).unwrap();
    }
    fs::write(store.session_folder("secret").join("child"), "SECRET").unwrap();
    assert!(on_disk(data.path(), "SECRET"));
    store.forget(&["secret".into()]).unwrap();
    assert!(!on_disk(data.path(), "SECRET"));
    assert_eq!(other.archive("other").search(&["plain".into()], 0, 99).unwrap().len(), 30);
}
