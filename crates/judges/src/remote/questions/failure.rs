//! Whether a tool result is a failure, and whether more thinking could mend it.

use super::{Topic, WITHHELD};
use crate::remote::query::{Limits, Options, Query, Question};
use crate::remote::round::Answers;
use bursar_engine::judge::{FailureAnswer, FailureQuestion};
use bursar_engine::redact::{Redactor, names_secret_file};
use serde_json::json;

const CLASSES: [(&str, &str); 3] = [
    ("none", "Nothing went wrong. A search with no match or a diff with changes is no failure."),
    ("environment", "The network, a service, a rate limit, a time limit, or a missing program or package."),
    ("reasoning", "Wrong code, path or patch: a failed test or assertion, a compile error or a crash."),
];

impl Topic for FailureQuestion<'_> {
    fn count(&self) -> usize {
        1
    }

    fn queries(&self, limits: Limits, redactor: &Redactor, _: &Answers) -> Vec<Query> {
        let is_secret = self.command.is_some_and(names_secret_file);
        let quote = |text, bytes| if is_secret { WITHHELD.into() } else { redactor.excerpt(text, bytes) };
        let query = |bytes: usize| Query {
            state: json!({
                "command": self.command.map(|command| quote(command, bytes / 10)),
                "exit_code": self.exit_code,
                "output": quote(self.output, bytes),
            }),
            questions: vec![Question {
                id: "failure".into(),
                text: "What made the tool call that gave `output` fail?".into(),
                options: Options::Choice(&CLASSES),
            }],
        };
        vec![Query::fitted(limits, 6000, query)]
    }
}

pub fn read(answers: &Answers) -> Option<FailureAnswer> {
    let &[none, environment, reasoning] = &answers.get("failure")?[..] else { return None };
    Some(FailureAnswer { reasoning, environment, none })
}
