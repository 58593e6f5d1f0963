//! Loading and saving, as a user with a home folder of their own.

#![cfg(test)]

use bursar_config::setting::Setting;
use bursar_config::{Environment, Loaded, Right, load, set};
use bursar_protocol::config::{Config, JudgeName, LocalServer, TierName};
use serde_json::{Value, json};
use std::fs;
use std::path::PathBuf;

const OWN: &str = ".config/bursar/bursar.jsonc";
const PROJECT: &str = "repo/app/bursar.jsonc";
const ORCHESTRATOR: &str = ".config/opencode/opencode-jev-orchestrator.json";
const KEY_FILE: &str = ".config/opencode/opencode-jev-orchestrator.key";
const OPENCODE: &str = ".config/opencode/opencode.jsonc";
const ROUTER: &str = ".pi/thinking-router.json";

struct User {
    home: tempfile::TempDir,
    environment: Environment,
}

impl User {
    fn with(files: &[(&str, &str)]) -> User {
        let home = tempfile::tempdir().unwrap();
        let environment = Environment::new(home.path()).with("APPDATA", home.path().join(".config"));
        let user = User { environment, home };
        user.write("repo/.git", "");
        files.iter().for_each(|(path, text)| user.write(path, text));
        user
    }

    fn var(mut self, name: &str, value: &str) -> User {
        self.environment = self.environment.with(name, value);
        self
    }

    fn path(&self, path: &str) -> PathBuf {
        self.home.path().join(path)
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    fn load(&self) -> Loaded {
        load(&self.environment, &self.path("repo/app")).unwrap()
    }

    fn error(&self) -> String {
        load(&self.environment, &self.path("repo/app")).unwrap_err().to_string()
    }

    fn set(&self, key: &str, value: &str) -> Result<String, String> {
        set(&self.environment, key, value).map(|saved| saved.to_string()).map_err(|error| error.to_string())
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} should be in: {text}");
}

fn key_of(config: &Config) -> Option<&str> {
    config.jev.api_key.as_ref().map(|key| key.0.as_str())
}

/// Values that the setting takes, and that are not its default.
fn other_values(setting: &Setting) -> Vec<Value> {
    let default = setting.shown(setting.value_in(&json!(Config::default())));
    let words = ["on", "off", "0", "0.5", "1", "2", "9", "99", "9000", "jev", "long", "summary", "ollama", "verdict"];
    let words = words.into_iter().chain(["a/b", "http://127.0.0.1:9/v1"]);
    let mut values: Vec<_> = words.filter_map(|word| setting.check(&json!(word), "").ok()).collect();
    values.retain(|value| *value != default);
    assert!(!values.is_empty(), "no sample fits `{}`", setting.key);
    values
}

#[test]
fn no_file_gives_the_defaults_and_writes_nothing() {
    let user = User::with(&[]).var("JEV_API_KEY", "k").var("TYPESAFE_API_KEY", "k").var("BURSAR_BINARY", "x");
    let loaded = user.load();
    assert_eq!((loaded.config, loaded.warnings, loaded.files), (Config::default(), vec![], vec![]));
    assert_eq!(fs::read_dir(user.home.path()).unwrap().count(), 1);
}

#[test]
fn layers_merge_by_key_up_to_the_git_root() {
    let user = User::with(&[
        (OWN, r#"{ "compact": { "keep": 0.5, "pin": 1 }, "think": { "stableSteps": 3, "pinSteps": 3 } }"#),
        ("bursar.jsonc", r#"{ "compact": { "enabled": false } }"#),
        ("repo/bursar.jsonc", r#"{ "compact": { "pin": 2 }, "think": { "stableSteps": 4, "pinSteps": 4 } }"#),
        (PROJECT, r#"{ "think": { "stableSteps": 5, "pinSteps": 5 } }"#),
    ]);
    let Loaded { config: Config { compact, think, .. }, files, .. } = user.var("BURSAR_THINK_PIN_STEPS", " 6 ").load();
    assert_eq!((compact.enabled, compact.keep.0, compact.pin.0), (true, 0.5, 2));
    assert_eq!((think.stable_steps.0, think.pin_steps.0, files.len()), (5, 6, 3));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = r#"{"judge":"jev","notices":false,"escalate":{"maxChildUsd":2,"escalateOn":["long"]}}"#;
    let typed = "// mine\r\n{\r\n\t\"$schema\": \"x\", \"Judge\": \" JEV \", /* é */ \"NOTICES\": \"Off\",\r\n\r\n\
        \"escalate.max_child_usd\": \"2\", \"Escalate\": { \"escalateon\": [\"Long\",], },\r\n}";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{typed}").encode_utf16().flat_map(bytes).collect();
    let user = User::with(&[(OWN, clean)]);
    let expected = user.load().config;
    assert_eq!((expected.judge, &expected.escalate.escalate_on[..]), (JudgeName::Jev, &[TierName::Long][..]));
    let saved: [Vec<u8>; 4] =
        [typed.into(), format!("\u{feff}{typed}").into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)];
    for bytes in saved {
        user.write(OWN, bytes);
        assert_eq!((user.load().config, user.load().warnings), (expected.clone(), vec![]));
    }
    for empty in ["", "\u{feff}", " \r\n", "// nothing yet\n"] {
        user.write(OWN, empty);
        assert_eq!(user.load().config, Config::default());
        user.set("shadow", "on").unwrap();
        assert!(user.load().config.shadow && user.read(OWN).contains(empty.trim()));
    }
}

#[test]
fn an_unknown_key_is_a_warning_with_the_near_match() {
    let text = "{\n  // note\n  \"compact\": { \"kep\": 0.1, \"pin\": 2 },\n  \"maxChildUsd\": 1,\n  \"teirs\": {}\n}";
    let user = User::with(&[(OWN, text), ("repo/bursar.json", "{}")]).var("BURSAR_COMPACT_KEP", "1");
    let loaded = user.load();
    assert_has(&loaded.warnings[0], &["bursar.jsonc:3", "`compact.kep`", "`compact.keep`?"]);
    assert_has(&loaded.warnings[1], &["bursar.jsonc:4", "`escalate.maxChildUsd`?"]);
    assert_has(&loaded.warnings[2], &["`tiers`?"]);
    assert_has(&loaded.warnings[3], &["BURSAR_COMPACT_KEP ", "BURSAR_COMPACT_KEEP?"]);
    assert_has(&loaded.warnings[4], &["bursar.json is not read"]);
    assert_eq!((loaded.config.compact.pin.0, &*user.read(OWN)), (2, text));
}

#[test]
fn a_fault_names_its_place_and_remedy_and_changes_nothing() {
    let cases: [(&str, &[&str]); 9] = [
        ("{\n\"compact\": {\n\"keep\": 25 } }", &["bursar.jsonc:3", "`compact.keep` cannot be 25", "from 0 to 1"]),
        ("{\n\"judge\": \"gpt\" }", &["bursar.jsonc:2", "`embedded`, `jev`, `local`"]),
        (r#"{ "compact": { "pin": 1.5 } }"#, &["a whole number"]),
        (r#"{ "shadow": null }"#, &["`true` or `false`"]),
        (r#"{ "tiers": { "strong": { "model": "opus" } } }"#, &["`provider/model`"]),
        (r#"{ "compact": false }"#, &["is a section", "`compact.enabled`"]),
        ("{ \"shadow\": true,\n\"Shadow\": false }", &["bursar.jsonc:2", "bursar.jsonc:1", "remove one"]),
        ("{\n\n\"shadow\": }", &["bursar.jsonc:3:", "mend the JSON"]),
        ("[]", &["no JSON object"]),
    ];
    for (text, parts) in cases {
        let user = User::with(&[(OWN, text)]);
        assert_has(&user.error(), parts);
        assert_eq!(user.read(OWN), text);
    }
    assert_has(&User::with(&[]).var("BURSAR_SHADOW", "maybe").error(), &["BURSAR_SHADOW:", "`true` or `false`"]);
    assert_has(&User::with(&[(OWN, &" ".repeat(5 << 20))]).error(), &["larger than 4 MiB"]);
    assert_has(&User::with(&[(OWN, &"{\"a\":".repeat(100_000))]).error(), &["bursar.jsonc:1:"]);
}

#[test]
fn a_project_can_only_make_bursar_do_less() {
    let project = r#"{ "judge": "jev", "allowProjectModels": true, "jev": { "url": "http://127.0.0.1:9", "apiKey": "sk-1" },
        "tiers": { "strong": { "model": "a/b" } }, "think": { "enabled": true }, "compact": { "enabled": false },
        "escalate": { "maxChildUsd": 3, "maxChildStarts": 2 }, "log": { "prompts": true } }"#;
    let user = User::with(&[(OWN, r#"{ "think.enabled": false, "escalate.maxChildUsd": 1 }"#)]);
    let mut expected = user.load().config;
    (expected.compact.enabled, expected.escalate.max_child_starts.0) = (false, 2);
    user.write(PROJECT, project);
    let loaded = user.load();
    assert_eq!((&loaded.config, loaded.warnings.len()), (&expected, 8));
    assert!(!loaded.warnings.concat().contains("sk-1"));

    user.set("allowProjectModels", "on").unwrap();
    (expected.allow_project_models, expected.tiers.strong.model) = (true, Some("a/b".into()));
    assert_eq!(user.load().config, expected);
}

#[test]
fn no_project_value_reaches_a_judge_or_raises_a_cap() {
    let user = User::with(&[(OWN, r#"{ "allowProjectModels": true }"#)]);
    let own = json!(user.load().config);
    for setting in Setting::all() {
        let key = setting.key.to_lowercase();
        let closed = ["jev.", "local."].iter().any(|section| key.starts_with(section)) || key.ends_with("judge");
        assert!(!closed || Right::to(setting) == Right::None, "{key}");
        for value in other_values(setting) {
            user.write(PROJECT, json!({ &setting.key: value }).to_string());
            let config = json!(user.load().config);
            assert!(!closed || config == own, "{key}");
            let is_cap = key.contains(".max") && key != "think.maxstepsdown";
            assert!(!is_cap || setting.value_in(&config).as_f64() <= setting.value_in(&own).as_f64(), "{key}");
        }
    }
}

#[test]
fn set_keeps_the_rest_of_the_file() {
    let before = "\u{feff}// top\r\n{\r\n\t\"Compact\": {\r\n\t\t\"KEEP\": 7, // why\r\n\t},\r\n}\r\n";
    let user = User::with(&[(OWN, before)]);
    assert_has(&user.set("compact.keep", "0.4").unwrap(), &["`compact.keep` as 0.4", "bursar.jsonc"]);
    user.set("COMPACT.pin", "3").unwrap();
    let after = before.replace("7, // why", "0.4, // why\r\n\t\t\"pin\": 3,");
    assert_eq!(user.read(OWN), after);

    assert_has(&user.set("compact.keep", "2").unwrap_err(), &["not saved", "from 0 to 1"]);
    assert_has(&user.set("compact.kepe", "1").unwrap_err(), &["`compact.keep`?"]);
    assert_eq!(user.read(OWN), after);
    user.write(OWN, "{ oops");
    assert!(user.set("shadow", "on").is_err());
    assert_eq!(user.read(OWN), "{ oops");
}

#[test]
fn whatever_is_set_loads_back_as_a_variable_would() {
    let mut random = fastrand::Rng::with_seed(7);
    let (by_file, mut by_variable) = (User::with(&[(OWN, "// kept\n{}\n")]), User::with(&[]));
    for _ in 0..120 {
        let setting = random.choice(Setting::all()).unwrap();
        let value = random.choice(other_values(setting)).unwrap();
        let typed = value.as_str().map_or_else(|| value.to_string(), String::from);
        let key = if random.bool() { setting.key.to_uppercase() } else { setting.key.clone() };
        by_file.set(&key, &typed).unwrap();
        by_variable = by_variable.var(&setting.variable(), &typed);
        let config = by_file.load().config;
        assert_eq!(setting.shown(setting.value_in(&json!(config))), setting.shown(&value));
        assert_eq!(config, by_variable.load().config);
    }
    assert!(by_file.read(OWN).starts_with("// kept\n"));
}

#[test]
fn a_key_is_never_echoed() {
    let user = User::with(&[]);
    assert!(!user.set("jev.apiKey", " sk-secret ").unwrap().contains("secret"));
    assert!(!user.set("jev.url", "http://me:secret@127.0.0.1/v1?key=secret").unwrap_or_else(|e| e).contains("secret"));
    assert_eq!(key_of(&user.load().config), Some("sk-secret"));
    user.write(OWN, r#"{ "jev": { "apiKey": ["sk-secret"] } }"#);
    assert!(!user.error().contains("secret"));
}

#[cfg(unix)]
#[test]
fn set_follows_links_keeps_modes_and_loses_no_change() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let user = User::with(&[(".config/bursar/other", "")]);
    let mode = || fs::metadata(user.path(OWN)).unwrap().permissions().mode() & 0o777;
    symlink("../../dotfiles/bursar.jsonc", user.path(OWN)).unwrap();
    user.set("shadow", "1").unwrap();
    assert_eq!(mode(), 0o600);

    fs::set_permissions(user.path(OWN), fs::Permissions::from_mode(0o640)).unwrap();
    std::thread::scope(|scope| {
        for tier in TierName::ALL {
            let user = &user;
            scope.spawn(move || user.set(&format!("tiers.{tier}.model"), "a/b").unwrap());
        }
    });
    assert_eq!((mode(), user.read("dotfiles/bursar.jsonc").matches("a/b").count()), (0o640, 4));
    assert!(user.path(OWN).is_symlink());
}

#[test]
fn an_older_key_file_gives_jev_that_job_alone() {
    for text in ["sk-old", "\u{feff}# my key\r\n\r\n sk-old \r\n", "export JEV_KEY=\"sk-old\"\n"] {
        let loaded = User::with(&[(KEY_FILE, text)]).load();
        let Config { judge, escalate, compact, .. } = &loaded.config;
        assert_eq!((*judge, escalate.judge, compact.judge), (JudgeName::Embedded, Some(JudgeName::Jev), None));
        assert_eq!((key_of(&loaded.config), loaded.warnings.len()), (Some("sk-old"), 1));
        assert_has(&loaded.warnings[0], &["Jev included", "orchestrator.key"]);
    }
    assert_eq!(User::with(&[(KEY_FILE, "sk-old"), (OWN, "")]).load().config, Config::default());
    assert_eq!(User::with(&[(".config/opencode/.env", "JEV_KEY=sk")]).load().config, Config::default());
}

#[test]
fn the_older_settings_apply_and_survive_the_first_set() {
    let user = User::with(&[
        (ORCHESTRATOR, r#"{ "tiers": { "strong": { "model": "a/b" } }, "orchestration": { "childTimeoutMs": 5500 } }"#),
        (".config/opencode/.env", "OTHER=1\nTYPESAFE_API_KEY='sk-env' # mine\n"),
        (
            OPENCODE,
            r#"{ "plugins": ["x", { "package": "github:overbit/fast-jev-compaction-opencode", "options":
            { "backend": "systemone", "localModel": "m", "localApiKey": "{env:PROXY}", "preserveRecentMessages": 2 } }] }"#,
        ),
        (ROUTER, r#"{ "endpoint": "https://api.typesafe.ai/v1/systemone", "model": "jev-1", "pinTurns": 4 }"#),
        ("repo/.opencode/opencode-jev-orchestrator.json", r#"{ "enabled": false }"#),
    ]);
    let mut config = user.load().config;
    assert_eq!((config.tiers.strong.model.as_deref(), config.escalate.child_idle_seconds.0), (Some("a/b"), 6));
    assert_eq!(
        (config.tiers.fast.model.as_deref(), config.escalate.enabled),
        (Some("opencode-go/glm-5.3-flash"), false)
    );
    assert_eq!(
        (key_of(&config), config.think.judge, config.think.pin_steps.0),
        (Some("sk-env"), Some(JudgeName::Jev), 4)
    );
    assert_eq!((config.compact.judge, config.local.server), (Some(JudgeName::Local), LocalServer::JevStyle));
    assert_eq!((config.local.api_key_env.as_deref(), config.compact.pin.0), (Some("PROXY"), 2));

    user.set("shadow", "on").unwrap();
    config.shadow = true;
    assert_eq!(user.load().config, config);
}

#[test]
fn one_older_plugins_key_never_goes_to_anothers_address() {
    let router = r#"{ "endpoint": "http://127.0.0.1:9/v1", "model": "m", "pinTurns": -1 }"#;
    let loaded = User::with(&[(KEY_FILE, "sk-old"), (ROUTER, router)]).load();
    assert_eq!((loaded.config.jev.url, loaded.config.think.judge), (None, None));
    assert_has(&loaded.warnings.concat(), &["different Jev", "`think.pinSteps` cannot be -1"]);
}

#[test]
fn the_thinking_routers_own_names_can_be_set() {
    let user = User::with(&[]);
    assert_has(&user.set("think.endpoint", "http://127.0.0.1:9/v1").unwrap(), &["`jev.url`", "`think.judge`"]);
    assert!(!user.set("think.apiKey", "sk-secret").unwrap().contains("secret"));
    user.set("think.mincallintervalms", "4000").unwrap();
    let config = user.load().config;
    assert_eq!((config.think.judge, config.think.judge_interval_seconds.0), (Some(JudgeName::Jev), 4));
    assert_eq!(key_of(&config), Some("sk-secret"));
}

#[test]
fn the_thinking_routers_key_can_be_in_cc_switch() {
    let router = r#"{ "endpoint": "http://127.0.0.1:9/v1", "model": "m", "providerId": "mine", "timeoutMs": 20000 }"#;
    let user = User::with(&[(ROUTER, router), (".cc-switch/cc-switch.db", "")]);
    assert_has(&user.load().warnings.concat(), &["cc-switch has no key", "JEV_API_KEY"]);
    let rows = r#"CREATE TABLE providers (id, settings_config);
        INSERT INTO providers VALUES ('other', '{"apiKey":"sk-other"}'), ('mine', '{"apiKey":"sk-mine"}')"#;
    rusqlite::Connection::open(user.path(".cc-switch/cc-switch.db")).unwrap().execute_batch(rows).unwrap();
    let config = user.load().config;
    assert_eq!((key_of(&config), config.jev.deadline_ms), (Some("sk-mine"), Config::default().jev.deadline_ms));
}
