//! Whether a tool result is a failure, and whether more thinking could mend it.

use bursar_engine::judge::{FailureAnswer, FailureQuestion};
use bursar_engine::text::{pattern, tail};
use regex::Regex;
use std::sync::LazyLock;

static ENVIRONMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)ECONN|ENOTFOUND|connection re|resolve host|docker daemon|rate limit|command not found|no space left",
    )
});

pub fn judge(question: &FailureQuestion) -> FailureAnswer {
    let succeeded = question.is_error == Some(false) || question.exit_code == Some(0);
    if succeeded || question.output.trim().is_empty() {
        FailureAnswer { reasoning: 0.05, environment: 0.05, none: 0.9 }
    } else if ENVIRONMENT.is_match(tail(question.output, 8000)) {
        FailureAnswer { reasoning: 0.1, environment: 0.85, none: 0.05 }
    } else {
        FailureAnswer { reasoning: 0.7, environment: 0.2, none: 0.1 }
    }
}
