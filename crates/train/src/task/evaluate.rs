//! The difficulty model's figures. No prompt is judged by a model that was trained on it.

use super::Trainer;
use super::examples::{Prompt, Turn, Written};
use crate::statistics::{auc, bootstrap, mean};
use crate::{Job, say};
use bursar_engine::judge::{TaskAnswer, TaskQuestion, Verdict};
use bursar_judges::embedded::task::TaskModel;
use serde::Deserialize;
use std::collections::BTreeSet;

const WRITTEN_FOLDS: usize = 5;
const VERDICTS: [Verdict; 3] = [Verdict::Hard, Verdict::Unsure, Verdict::Easy];

type Judged<'a> = (&'a Prompt, TaskAnswer);

pub fn run(job: &Job, trainer: &Trainer, turns: &[Turn]) -> anyhow::Result<()> {
    let written: Vec<&Prompt> = trainer.written.prompts.iter().collect();
    let model = trainer.train(&written, &turns.iter().collect::<Vec<_>>());
    say("| Prompts | Label | n | Said hard | Said unsure | Said easy |")?;
    let held_out = Written::read(include_str!("../../data/prompts-held-out.txt"));
    verdicts(
        "written, held out",
        &held_out.prompts.iter().map(|prompt| (prompt, ask(&model, &prompt.text, None))).collect::<Vec<_>>(),
    )?;
    verdicts("written, cross-validated", &cross_validate(trainer, turns))?;
    people(trainer, turns)?;
    public_labels(job, &model)?;

    say("\nWithout hindsight")?;
    people(&Trainer { hindsight_share: 0.0, ..*trainer }, turns)
}

fn ask(model: &TaskModel, prompt: &str, previous: Option<&TaskAnswer>) -> TaskAnswer {
    model.judge(&TaskQuestion { prompt, history: &[], previous })
}

fn cross_validate<'a>(trainer: &Trainer<'a>, turns: &[Turn]) -> Vec<Judged<'a>> {
    let mut judged = Vec::new();
    for fold in 0..WRITTEN_FOLDS {
        let part = |inside: bool| {
            trainer
                .written
                .prompts
                .iter()
                .enumerate()
                .filter(move |(at, _)| (at % WRITTEN_FOLDS == fold) == inside)
                .map(|(_, prompt)| prompt)
        };
        let model = trainer.train(&part(false).collect::<Vec<_>>(), &turns.iter().collect::<Vec<_>>());
        judged.extend(part(true).map(|prompt| (prompt, ask(&model, &prompt.text, None))));
    }
    judged
}

fn verdicts(name: &str, judged: &[Judged]) -> anyhow::Result<()> {
    for label in ["hard", "ordinary", "easy"] {
        let said: Vec<Verdict> =
            judged.iter().filter(|(prompt, _)| prompt.label == Some(label)).map(|(_, answer)| answer.verdict).collect();
        let [hard, unsure, easy] =
            VERDICTS.map(|verdict| bootstrap(&said, |said| 100.0 * mean(said.iter().map(|&&said| said == verdict))));
        say(format_args!("| {name} | {label} | {} | {hard:.0} | {unsure:.0} | {easy:.0} |", said.len()))?;
    }
    let scores: Vec<_> =
        judged.iter().filter_map(|(prompt, answer)| Some((answer.hard, prompt.label? == "hard"))).collect();
    say(format_args!(
        "AUC for the label `hard`: {:.3}",
        bootstrap(&scores, |scores| auc(scores.iter().map(|&&score| score)))
    ))
}

/// People's turns in order, with each source left out in turn.
fn people(trainer: &Trainer, turns: &[Turn]) -> anyhow::Result<()> {
    let written: Vec<&Prompt> = trainer.written.prompts.iter().collect();
    let (mut alone, mut sessions) = (Vec::new(), Vec::new());
    for fold in turns.iter().map(|turn| &turn.fold).collect::<BTreeSet<_>>() {
        let (tested, trained): (Vec<&Turn>, Vec<&Turn>) = turns.iter().partition(|turn| turn.fold == *fold);
        let model = trainer.train(&written, &trained);
        alone.extend(tested.iter().map(|turn| (&turn.prompt, ask(&model, &turn.prompt.text, None))));
        for session in tested.chunk_by(|a, b| a.session == b.session) {
            let mut answers: Vec<(&Turn, TaskAnswer)> = Vec::new();
            for turn in session {
                answers.push((turn, ask(&model, &turn.prompt.text, answers.last().map(|(_, answer)| answer))));
            }
            sessions.push(answers);
        }
    }
    verdicts("people's, source left out", &alone)?;
    calibration(&alone)?;

    say("| Verdict | Share of turns, % | Mean requests | Heavy, % |")?;
    for verdict in VERDICTS {
        let share = bootstrap(&sessions, |sessions| {
            100.0 * mean(sessions.iter().copied().flatten().map(|(_, answer)| answer.verdict == verdict))
        });
        let among = |figure: fn(&Turn) -> f64| {
            bootstrap(&sessions, |sessions| {
                mean(
                    sessions
                        .iter()
                        .copied()
                        .flatten()
                        .filter(|(_, answer)| answer.verdict == verdict)
                        .map(|(turn, _)| figure(turn)),
                )
            })
        };
        let (requests, heavy) = (among(|turn| turn.requests as f64), among(|turn| 100.0 * f64::from(turn.is_heavy())));
        say(format_args!("| {verdict:?} | {share:.1} | {requests:.1} | {heavy:.0} |"))?;
    }
    let for_heavy = |score: fn(&Turn, &TaskAnswer) -> f32| {
        bootstrap(&sessions, |sessions| {
            auc(sessions.iter().copied().flatten().map(|(turn, answer)| (score(turn, answer), turn.is_heavy())))
        })
    };
    let (judge, length) = (for_heavy(|_, answer| answer.hard), for_heavy(|turn, _| turn.prompt.text.len() as f32));
    say(format_args!("AUC for a heavy turn, of {}: {judge:.3}; by length alone {length:.3}", turns.len()))
}

fn calibration(judged: &[Judged]) -> anyhow::Result<()> {
    say("| Probability of hard | n | Mean, % | Labelled hard, % |")?;
    for range in [0.0..0.05, 0.05..0.2, 0.2..0.5, 0.5..0.8, 0.8..1.01] {
        let bin: Vec<_> =
            judged.iter().filter(|(prompt, answer)| prompt.label.is_some() && range.contains(&answer.hard)).collect();
        let said = 100.0 * mean(bin.iter().map(|(_, answer)| answer.hard));
        let labelled = bootstrap(&bin, |bin| 100.0 * mean(bin.iter().map(|(prompt, _)| prompt.label == Some("hard"))));
        say(format_args!("| from {} | {} | {said:.0} | {labelled:.0} |", range.start, bin.len()))?;
    }
    Ok(())
}

/// Other people's labels, which training never sees.
fn public_labels(job: &Job, model: &TaskModel) -> anyhow::Result<()> {
    #[derive(Deserialize)]
    struct Record {
        text: String,
        label: u8,
    }
    for source in job.corpus.sources("routing")? {
        let first_hard_label = match source.name.as_str() {
            "prompts-swebench-verified" => 1,
            "prompts-uncommonroute" => 2,
            _ => continue,
        };
        let records: Vec<Record> = source.records()?;
        let answers: Vec<_> =
            records.iter().map(|record| (ask(model, &record.text, None), record.label >= first_hard_label)).collect();
        let figure =
            bootstrap(&answers, |answers| auc(answers.iter().map(|(answer, is_hard)| (answer.hard, *is_hard))));
        let [hard, _, easy] =
            VERDICTS.map(|verdict| 100.0 * mean(answers.iter().map(|(answer, _)| answer.verdict == verdict)));
        say(format_args!(
            "{}: AUC {figure} for label {first_hard_label} and up; {hard:.0}% hard, {easy:.0}% easy",
            source.name
        ))?;
    }
    Ok(())
}
