//! Sends each question to the judge that the settings name for its job.

use crate::Embedded;
use crate::report::Report;
use bursar_engine::judge::{
    FailureAnswer, FailureQuestion, Judge, Judged, KeepQuestion, LevelQuestion, TaskAnswer, TaskQuestion,
};
use bursar_protocol::config::Config;
use bursar_protocol::level::Level;

/// The judges of one session.
pub struct Panel {
    embedded: Embedded,
}

impl Panel {
    /// Opens no connection.
    pub fn new(_config: &Config, embedded: Embedded) -> Panel {
        Panel { embedded }
    }

    /// For status: the judges in use, with model, address and key source, and any unused key. Never a key.
    pub fn describe(&self) -> String {
        "embedded (nothing leaves this machine)".into()
    }

    /// Makes one real call to each remote judge in use and explains the outcome; `Err` if any failed.
    pub fn check(&self) -> Result<String, String> {
        Ok("The embedded judge is in use; it makes no call.".into())
    }

    /// What [`Panel::check`] says, whether good or bad.
    pub fn test(&self) -> String {
        self.check().unwrap_or_else(|explanation| explanation)
    }

    /// The longest that one event's questions can take together.
    pub fn deadline_ms(&self) -> u32 {
        0
    }

    /// Ends an event: returns what its questions cost, and gives the next event the whole deadline.
    pub fn take_reports(&self) -> Vec<Report> {
        Vec::new()
    }
}

impl Judge for Panel {
    fn task(&self, question: &TaskQuestion) -> Judged<TaskAnswer> {
        self.embedded.task(question)
    }

    fn level(&self, question: &LevelQuestion) -> Judged<Level> {
        self.embedded.level(question)
    }

    fn failure(&self, question: &FailureQuestion) -> Judged<FailureAnswer> {
        self.embedded.failure(question)
    }

    fn keep(&self, question: &KeepQuestion) -> Judged<Vec<Vec<f32>>> {
        self.embedded.keep(question)
    }

    fn is_remote(&self) -> bool {
        false
    }
}
