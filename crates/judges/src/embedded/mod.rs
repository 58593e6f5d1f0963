//! The default judge: it lives in the binary and needs no key, download or connection.

pub mod failure;
pub mod keep;
pub mod lexicon;
pub mod linear;
pub mod models;
pub mod task;

use bursar_engine::judge::{
    Answer, FailureAnswer, FailureQuestion, Judge, Judged, KeepQuestion, LevelQuestion, LevelTrigger, TaskAnswer,
    TaskQuestion,
};
use bursar_protocol::level::Level;
use models::{ModelError, Slot};
use std::path::Path;

/// The default has the built-in models.
#[derive(Clone, Default)]
pub struct Embedded {
    keep: Slot<keep::network::Network>,
    failure: Slot<failure::FailureModel>,
    task: Slot<task::TaskModel>,
}

impl Embedded {
    /// A judge with the models in `directory`, and the built-in ones for those that it lacks.
    pub fn with_models(directory: &Path) -> Result<Embedded, ModelError> {
        Ok(Embedded {
            keep: Slot::from_directory(directory)?,
            failure: Slot::from_directory(directory)?,
            task: Slot::from_directory(directory)?,
        })
    }

    /// Builds the tables that the first prompt and the first command would otherwise wait for.
    pub fn warm_up() {
        let judge = Embedded::default();
        let _ = judge.task(&TaskQuestion { prompt: "Fix the tests", history: &[], previous: None });
        let _ = judge.failure(&FailureQuestion { output: "error", command: None, exit_code: None, is_error: None });
    }

    pub fn with_keep(mut self, network: keep::network::Network) -> Embedded {
        self.keep = network.into();
        self
    }
}

fn answer<T>(value: T) -> Judged<T> {
    Ok(Answer { value, by: "embedded" })
}

impl Judge for Embedded {
    fn task(&self, question: &TaskQuestion) -> Judged<TaskAnswer> {
        answer(self.task.get().judge(question))
    }

    fn level(&self, question: &LevelQuestion) -> Judged<Level> {
        answer(match question.trigger {
            LevelTrigger::ReasoningFailure => question.current.up(),
            LevelTrigger::Stable => question.current.down(),
        })
    }

    fn failure(&self, question: &FailureQuestion) -> Judged<FailureAnswer> {
        answer(self.failure.get().judge(question))
    }

    fn keep(&self, question: &KeepQuestion) -> Judged<Vec<Vec<f32>>> {
        answer(keep::judge(self.keep.get(), question))
    }

    fn is_remote(&self) -> bool {
        false
    }
}
