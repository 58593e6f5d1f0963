//! What status, `/bursar test` and `bursar doctor` say about the judges.

use super::Panel;
use crate::remote::Remote;
use crate::remote::key::Key;
use crate::remote::questions::task::{self, Task};
use bursar_engine::judge::{Judge, TaskQuestion};
use bursar_protocol::config::{Job, JudgeName};

const SAMPLE: &str = "Find out why the worker pool deadlocks under load, and fix it.";

impl Panel {
    /// The judges in use, with model, address and key source, and any unused key. Never a key itself.
    pub fn describe(&self) -> String {
        let describe = |name: JudgeName| {
            let jobs: Vec<&str> = self.jobs_of(name).map(Job::name).collect();
            let scope =
                if jobs.len() < Job::ALL.len() { format!(" for {}", jobs.join(" and ")) } else { String::new() };
            let remote = self.remotes.iter().find(|remote| remote.name == name);
            let detail = remote.map_or("inside the binary; it sends nothing".into(), Remote::describe);
            (!jobs.is_empty()).then(|| format!("{}{scope} ({detail})", name.name()))
        };
        let mut parts: Vec<String> = JudgeName::ALL.into_iter().filter_map(describe).collect();
        if let Some(key) = Key::typesafe().filter(|key| !parts.iter().any(|part| part.contains(&key.source))) {
            let hint = if self.judges.contains(&JudgeName::Jev) { "" } else { " until `judge` is `jev`" };
            parts.push(format!("the Jev key from {} is unused{hint}", key.source));
        }
        parts.join("; ")
    }

    /// Makes one real call to each remote judge in use and explains the outcome; `Err` if any failed.
    pub fn check(&self) -> Result<String, String> {
        if self.remotes.is_empty() {
            return Ok("The embedded judge is in use; it makes no call.".into());
        }
        let outcomes: Vec<_> = self.remotes.iter().map(|remote| self.check_one(remote)).collect();
        let text = outcomes.iter().map(|(Ok(text) | Err(text))| text.as_str()).collect::<Vec<_>>().join("\n");
        if outcomes.iter().all(Result::is_ok) { Ok(text) } else { Err(text) }
    }

    /// Every remote judge in use goes through the host's own client, and there is no host here to try it with.
    pub fn lacks_host(&self) -> bool {
        !self.remotes.is_empty() && self.remotes.iter().all(Remote::lacks_host)
    }

    /// What [`Panel::check`] says, whether good or bad.
    pub fn test(&self) -> String {
        self.check().unwrap_or_else(|explanation| explanation)
    }

    fn jobs_of(&self, name: JudgeName) -> impl Iterator<Item = Job> {
        Job::ALL.into_iter().filter(move |job| self.judges[*job as usize] == name)
    }

    fn check_one(&self, remote: &Remote) -> Result<String, String> {
        let (judge, job) = (remote.name.name(), self.jobs_of(remote.name).next().unwrap_or(Job::Think));
        let question = TaskQuestion { prompt: SAMPLE, history: &[], previous: None };
        let (answers, report) =
            remote.test(job, &Task { question: &question, asks_difficulty: true, asks_level: false });
        let answers = answers.map_err(|problem| format!("The {judge} judge failed: {}.", problem.explain(judge)))?;
        let mut answer = self.embedded.task(&question).map_err(|error| error.0)?.value;
        task::read_difficulty(&answers, self.min_confidence, &mut answer);
        let slow = if remote.is_too_slow_for_prompts(&report) {
            format!(" That is too slow for a prompt: if it stays so, raise `{judge}.deadlineMs`.")
        } else {
            String::new()
        };
        let cost = report.cost.unwrap_or_default();
        Ok(format!(
            "The {judge} judge works: {} answered in {} ms, for {cost}. \
             It found \"{SAMPLE}\" {}, with a probability of {:.2} for hard.{slow}",
            cost.model,
            report.latency_ms,
            format!("{:?}", answer.verdict).to_lowercase(),
            answer.hard,
        ))
    }
}
