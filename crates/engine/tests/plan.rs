//! What holds for every plan, whatever the outputs, the ranking and the budget.

#![cfg(test)]

use bursar_engine::compact::blocks::MIN_BYTES;
use bursar_engine::compact::marker;
use bursar_engine::compact::plan::{Budget, Plan, old_outputs, plan};
use bursar_engine::item::Item;
use bursar_engine::judge::{
    Answer, FailureAnswer, FailureQuestion, Judge, JudgeError, Judged, KeepQuestion, LevelQuestion, TaskAnswer,
    TaskQuestion,
};
use bursar_engine::text::estimate_tokens;
use bursar_protocol::level::Level;
use bursar_protocol::transcript::{Event, Message, ToolCall};
use fastrand::Rng;
use serde_json::json;

/// Ranks at random, with values that no judge should give among them.
struct Dice(u64);

impl Judge for Dice {
    fn keep(&self, question: &KeepQuestion) -> Judged<Vec<Vec<f32>>> {
        let mut random = Rng::with_seed(self.0);
        let mut worth = || *[0.0, -1.0, f32::NAN, f32::INFINITY].get(random.usize(..40)).unwrap_or(&random.f32());
        let value = question.candidates.iter().map(|output| output.blocks.iter().map(|_| worth()).collect()).collect();
        Ok(Answer { value, by: "dice" })
    }

    fn task(&self, _: &TaskQuestion) -> Judged<TaskAnswer> {
        Err(JudgeError("not asked".into()))
    }

    fn level(&self, _: &LevelQuestion) -> Judged<Level> {
        Err(JudgeError("not asked".into()))
    }

    fn failure(&self, _: &FailureQuestion) -> Judged<FailureAnswer> {
        Err(JudgeError("not asked".into()))
    }

    fn is_remote(&self) -> bool {
        false
    }
}

fn output(random: &mut Rng) -> String {
    const PIECES: [&str; 10] = [
        "",
        "}",
        "  12: let total = 0;",
        "fn parse_date() {",
        "日本語の行 🙂",
        "\t// note",
        "\r",
        "/src/a.rs:",
        "x",
        "+ y",
    ];
    let lines = [0, 1, 3, 12, 60, 250][random.usize(..6)];
    let mut line = || PIECES[random.usize(..PIECES.len())].repeat([1, 1, 1, 2, 30][random.usize(..5)]);
    (0..lines).map(|_| line()).collect::<Vec<_>>().join("\n") + ["", "\n"][random.usize(..2)]
}

fn session(random: &mut Rng) -> Vec<Item> {
    let event = |_| {
        let path = ["a.rs", "src/b.rs", "c.md", "d.rs", "e.rs", "AGENTS.md"][random.usize(..6)];
        match ["read", "read", "read", "grep", "edit", "bash", "prompt"][random.usize(..7)] {
            "prompt" => Event::User(Message { text: format!("look at {path}"), ..Message::default() }),
            name => {
                let input = json!({ "path": path });
                Event::Tool(ToolCall { name: name.into(), input, output: output(random), ..ToolCall::default() })
            }
        }
    };
    Item::list((0..14).map(event))
}

fn for_random_plans(check: impl Fn(&[Item], Budget, &Plan)) {
    let mut pruned_in_part = 0;
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let items = session(&mut random);
        let old = old_outputs(&items, random.usize(..3));
        let bytes = random.usize(..=old.iter().map(|at| items[*at].output().len()).sum::<usize>());
        let budget = if random.bool() { Budget::Bytes(bytes) } else { Budget::Tokens(bytes / 3) };
        let [first, second] = [(); 2].map(|()| plan(&items, &old, budget, "", &Dice(seed)).unwrap());
        assert_eq!(format!("{first:?}"), format!("{second:?}"), "seed {seed}");
        pruned_in_part += first.outputs.iter().filter(|o| o.text.as_ref().is_some_and(|t| t.contains("[cut "))).count();
        check(&items, budget, &first);
    }
    assert!(pruned_in_part > 100);
}

#[test]
fn the_budget_holds_or_the_plan_is_the_minimum() {
    for_random_plans(|items, budget, plan| {
        let shown = plan.outputs.iter().map(|output| output.text.as_deref().unwrap_or(items[output.item].output()));
        let fits = match budget {
            Budget::Bytes(limit) => shown.map(str::len).sum::<usize>() <= limit,
            Budget::Tokens(limit) => shown.map(estimate_tokens).sum::<u32>() as usize <= limit,
        };
        assert_eq!(fits, !plan.over_budget);
        assert!(fits || plan.outputs.iter().flat_map(|output| &output.text).all(|text| !text.contains('\n')));
    });
}

#[test]
fn runs_are_long_and_filling_the_gaps_gives_the_original() {
    for_random_plans(|items, _, plan| {
        for (original, text) in plan.outputs.iter().filter_map(|o| Some((items[o.item].output(), o.text.as_ref()?))) {
            assert!(marker::stands_for(text, original));
            if *text == marker::whole(&marker::handle(original)) {
                continue;
            }
            let lines: Vec<&str> = original.split_inclusive('\n').collect();
            let (mut filled, mut runs) = (String::new(), vec![0]);
            for line in text.split_inclusive('\n') {
                if line.starts_with("[set aside: ") || line.starts_with("[cut ") {
                    let range = line.trim_end().trim_end_matches(']').rsplit(' ').next().unwrap();
                    let (from, to) = range.split_once('-').unwrap();
                    filled += &lines[from.parse::<usize>().unwrap() - 1..to.parse().unwrap()].concat();
                    runs.push(0);
                } else if !line.starts_with('[') {
                    filled += line;
                    *runs.last_mut().unwrap() += line.len();
                }
            }
            assert_eq!(filled, original);
            assert!(runs.iter().all(|bytes| *bytes == 0 || *bytes >= MIN_BYTES), "{runs:?}");
        }
    });
}

#[test]
fn exactly_the_reads_of_files_edited_later_are_marked() {
    for_random_plans(|items, _, plan| {
        for output in plan.outputs.iter().filter(|_| plan.judged_by.is_some()) {
            let call = items[output.item].call().unwrap();
            let mut later = items[output.item..].iter().filter_map(Item::call);
            let edited = later.any(|other| other.name == "edit" && other.input == call.input);
            let is_instructions = call.name == "read" && call.input["path"] == "AGENTS.md";
            let shown = output.text.as_deref().unwrap_or(&call.output);
            if is_instructions {
                assert_eq!(shown, call.output);
            } else if shown != marker::whole(&marker::handle(&call.output)) {
                assert_eq!(shown.starts_with(marker::OUTDATED), call.name == "read" && edited, "{shown}");
            }
        }
    });
}
