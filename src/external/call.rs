//! A program that is started for each sample.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Map, Value};

use super::reply::{Flaw, Reply};
use super::session::{self, Ending, Transcript};
use super::{Program, longest_reply};
use crate::answer::Answer;
use crate::executor::{Attempt, Executor, Lap, NoAnswer};
use crate::record::{Outcome, ResultRow, Results, Role, Sheet, Status};
use crate::solver::{Budget, Stop};
use crate::spell::spell_size;

pub(super) struct ProcessPerSample(pub Arc<Program>);

impl Executor for ProcessPerSample {
    fn lap(&mut self, attempt: &Attempt) -> Lap {
        let began = Instant::now();
        let mut budget = attempt.budget(began);
        let unstarted = |result| lap(result, began.elapsed(), Duration::ZERO);
        let request = match request(attempt, &mut budget) {
            Ok(request) => request,
            Err(stop) => return unstarted(Err(stop.into())),
        };
        match session::run(self.0.launcher(), request, longest_reply(attempt.task), &mut budget) {
            Ok(transcript) => interpret(transcript, attempt),
            Err(cause) => unstarted(Ok(Answer::Error(format!("cannot run {}: {cause}", self.0.command[0]).into()))),
        }
    }
}

fn lap(result: Result<Answer, NoAnswer>, wall: Duration, cpu: Duration) -> Lap {
    Lap { result, nodes: 0, iterations: 1, wall, cpu, can_batch: false, peak_bytes: None, metrics: Default::default() }
}

/// One line of JSON. The mask may be vast, so it is written row by row.
fn request(attempt: &Attempt, budget: &mut Budget) -> Result<Vec<u8>, Stop> {
    let row = ResultRow { case: *attempt.case, limits: attempt.limits, outcome: Outcome::bare(Status::Solved, "") };
    let columns = Results::columns().filter(|column| column.role != Role::Outcome);
    let fields: Map<_, _> = columns.map(|column| (column.name.into(), Results::cell(&row, column).json())).collect();
    let mut line = Value::from(fields).to_string();
    line.pop();
    for (number, row) in attempt.task.board.mask_rows().enumerate() {
        budget.work(row.len() as u64)?;
        line.extend([if number == 0 { r#","mask":[""# } else { r#",""# }, &row, "\""]);
    }
    Ok((line + "]}\n").into_bytes())
}

fn interpret(Transcript { ending, stdout, last_words, wall, cpu }: Transcript, attempt: &Attempt) -> Lap {
    let last_words = Some(last_words).filter(|words| !words.is_empty()).map(|words| format!("stderr: {words}"));
    let reply = match ending {
        Ending::Exited(status) if status.success() => Reply::parse(&stdout),
        Ending::Exited(status) => Err(Flaw::Garbled(format!("the program ended with {status}"))),
        Ending::Flooded => {
            Err(Flaw::Garbled(format!("the program printed more than {}", spell_size(longest_reply(attempt.task)))))
        }
        Ending::Stopped(stop) => {
            return lap(Err(NoAnswer::Stopped(stop, last_words.unwrap_or_default().into())), wall, cpu);
        }
    };
    let elapsed = reply.as_ref().ok().and_then(Reply::elapsed);
    let (wall, cpu) = (elapsed.unwrap_or(wall), elapsed.unwrap_or(cpu));
    let nodes = reply.as_ref().map_or(0, Reply::nodes);
    if let Some(limit) = attempt.limits.nodes.filter(|&limit| nodes > limit) {
        return Lap { nodes: limit, ..lap(Err(Stop::NodeLimit.into()), wall, cpu) };
    }
    let result = reply.and_then(|reply| reply.answer(attempt.task)).or_else(|flaw| match flaw {
        Flaw::Garbled(fault) => {
            Ok(Answer::Error([fault].into_iter().chain(last_words).collect::<Vec<_>>().join("; ").into()))
        }
        Flaw::Illegal(fault) => Err(NoAnswer::Invalid(fault)),
    });
    Lap { nodes, ..lap(result, wall, cpu) }
}
