//! A program with one case to answer.

use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value};

use super::reply::{Flaw, Reply};
use super::session::{self, Ending, Transcript};
use super::{Program, longest_reply};
use crate::answer::Answer;
use crate::case::{Limits, Task};
use crate::record::{Case, Outcome, ResultRow, Row, Status};
use crate::solver::{About, Budget, Solver, Stop};
use crate::spell::spell_size;

pub(crate) struct Call {
    program: Arc<Program>,
    /// The request but for its mask.
    fields: Map<String, Value>,
    /// How the case failed, where neither an [`Answer`] nor a [`Stop`] can say it.
    failure: OnceLock<(Status, String)>,
}

impl Call {
    pub fn new(program: Arc<Program>, case: Case, limits: Limits) -> Self {
        let of_case =
            |name: &str| ResultRow::columns().take_while(|&column| column != "status").any(|column| column == name);
        let mut fields = ResultRow { case, limits, outcome: Outcome::bare(Status::Solved, "") }.json_fields();
        fields.retain(|name, _| of_case(name) || ["node_limit", "time_limit_s"].contains(&name.as_str()));
        Self { program, fields, failure: OnceLock::new() }
    }

    /// Completes the outcome of a solve that failed or ran out of time.
    pub fn amend(&self, outcome: &mut Outcome) {
        if let Some((status, detail)) = self.failure.get()
            && matches!(outcome.status, Status::Timeout | Status::Error)
        {
            (outcome.status, outcome.detail) = (*status, detail.clone().into());
        }
    }

    /// One line of JSON. The mask may be vast, so it is written row by row.
    fn request(&self, task: &Task, budget: &mut Budget) -> Result<Vec<u8>, Stop> {
        let mut line = Value::from(self.fields.clone()).to_string();
        line.pop();
        for (number, row) in task.board.mask_rows().enumerate() {
            budget.work(row.len() as u64)?;
            line.extend([if number == 0 { r#","mask":[""# } else { r#",""# }, &row, "\""]);
        }
        Ok((line + "]}\n").into_bytes())
    }

    fn interpret(&self, transcript: Transcript, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        let Transcript { ending, stdout, last_words, wall, cpu } = transcript;
        let last_words = Some(last_words).filter(|words| !words.is_empty()).map(|words| format!("stderr: {words}"));
        budget.report_times(wall, cpu);
        let reply = match ending {
            Ending::Exited(status) if status.success() => Reply::parse(&stdout),
            Ending::Exited(status) => Err(Flaw::Garbled(format!("the program ended with {status}"))),
            Ending::Flooded => {
                Err(Flaw::Garbled(format!("the program printed more than {}", spell_size(longest_reply(task)))))
            }
            Ending::Stopped(stop) => {
                self.failure.get_or_init(|| (Status::Timeout, last_words.unwrap_or_default()));
                return Err(stop);
            }
        };
        if let Ok(reply) = &reply {
            reply.elapsed().into_iter().for_each(|elapsed| budget.report_times(elapsed, elapsed));
            // The program has ended in time, so the clock no longer matters.
            if budget.spend(reply.nodes()) == Err(Stop::NodeLimit) {
                return Err(Stop::NodeLimit);
            }
        }
        Ok(reply.and_then(|reply| reply.answer(task)).unwrap_or_else(|flaw| {
            Answer::Error(match flaw {
                Flaw::Garbled(fault) => [fault].into_iter().chain(last_words).collect::<Vec<_>>().join("; ").into(),
                Flaw::Illegal(fault) => self.failure.get_or_init(|| (Status::Invalid, fault)).1.clone().into(),
            })
        }))
    }
}

impl Solver for Call {
    fn about(&self) -> About {
        self.program.about()
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        let request = self.request(task, budget)?;
        match session::run(self.program.launcher(), request, longest_reply(task), budget) {
            Ok(transcript) => self.interpret(transcript, task, budget),
            Err(cause) => Ok(Answer::Error(format!("cannot run {}: {cause}", self.program.command[0]).into())),
        }
    }

    fn memory(&self, task: &Task) -> u64 {
        self.program.memory(task)
    }
}
