//! One write, taken as far as it can go from wherever it stands.

use std::time::Duration;

use avalanche_ai_evidence::record::{
    ApprovalRequested, ApprovalState, Decision, Status, ToolResult, Waiting,
};
use avalanche_ai_policy::{ApprovalRequest, Warning};
use avalanche_ai_store::{Batch, StoreError};
use avalanche_ai_types::{ApprovalId, Problem, ProblemKind, Result};
use serde_json::{Map, Value};

use super::{filed::Filed, request::expired};
use crate::{
    Call, Context, Event, Gate, Outcome, Output, Scope,
    catalog::{Entry, Parsed},
};

/// Where a step leaves a write.
pub(super) enum Next {
    /// The call is over.
    End(Result<Output>),
    /// It cannot go on for now.
    Wait(Status, String),
    /// The request with this id has changed, so it is read again.
    Read(ApprovalId),
    /// What was approved no longer holds, for this reason.
    AskAgain(String),
}

/// A write in the hands of this process.
pub(super) struct Writing<'a> {
    pub(super) gate: &'a Gate,
    pub(super) context: Context,
    pub(super) number: u32,
    pub(super) entry: &'a Entry,
    pub(super) arguments: Map<String, Value>,
    /// How long to wait for transactions to be mined.
    pub(super) patience: Duration,
}

impl Gate {
    /// Takes a call that may change something through the gate, as call `number` of its task.
    /// Asked again with the same number, in any process, it goes on from where that call stands.
    pub async fn write(&self, scope: &Scope, number: u32, call: Call) -> Result<Outcome> {
        let journal = &scope.journal;
        journal.count_call(number);
        let results = journal.records::<ToolResult>()?;
        if let Some(result) = results.into_iter().find(|result| result.call == number) {
            return Ok(Outcome::Ended(Box::new(result)));
        }
        let requests = journal.records::<ApprovalRequested>()?;
        match requests.into_iter().rfind(|asked| asked.call == number) {
            Some(asked) => {
                self.reopen(scope, &asked, self.means().mining_wait)?.go_on(asked.request.id).await
            }
            None => self.numbered(scope, number, call).await?.durable().await,
        }
    }

    /// Starts a write that policy has let through.
    pub(crate) async fn begin_write(
        &self,
        context: Context,
        decision: Decision,
    ) -> Result<Outcome> {
        let writing = Writing {
            gate: self,
            entry: self.entry(&context.scope, &decision.tool)?,
            context,
            number: decision.call,
            arguments: decision.arguments.as_object().cloned().unwrap_or_default(),
            patience: self.means().mining_wait,
        };
        let next = writing.propose(None).await;
        writing.drive(next.unwrap_or_else(|problem| Next::End(Err(problem)))).await
    }

    pub(super) fn reopen(
        &self,
        scope: &Scope,
        asked: &ApprovalRequested,
        patience: Duration,
    ) -> Result<Writing<'_>> {
        let request = &asked.request;
        let network = request.network.as_ref().map_or(&scope.network, |it| &it.name);
        Ok(Writing {
            gate: self,
            context: Context::new(self, scope, self.networks().resolve(network)?),
            number: asked.call,
            entry: self.entry(scope, &request.tool)?,
            arguments: request.arguments.as_object().cloned().unwrap_or_default(),
            patience,
        })
    }
}

impl Writing<'_> {
    pub(super) fn scope(&self) -> &Scope {
        &self.context.scope
    }

    pub(super) fn parse(&self) -> Result<Parsed> {
        self.entry.parse(&self.arguments)
    }

    pub(super) async fn go_on(&self, id: ApprovalId) -> Result<Outcome> {
        self.drive(Next::Read(id)).await
    }

    async fn drive(&self, mut next: Next) -> Result<Outcome> {
        let (call, journal) = (self.number, &self.scope().journal);
        loop {
            next = match next {
                Next::Read(id) => self.step(&self.gate.filed(id).await?).await?,
                Next::AskAgain(why) => {
                    self.propose(Some(why)).await.unwrap_or_else(|problem| Next::End(Err(problem)))
                }
                Next::Wait(status, note) => {
                    return Ok(Outcome::Waiting(Waiting { call, status, note }));
                }
                Next::End(output) => {
                    let output = output.map_err(|mut problem| {
                        problem.message = self.context.address_names().annotate(&problem.message);
                        problem
                    });
                    let result = self.context.conclude(call, output);
                    journal.note(&result)?;
                    journal.flush().await?;
                    self.scope()
                        .observer
                        .tell(Event::CallEnded { call, error: result.error.clone() });
                    return Ok(Outcome::Ended(Box::new(result)));
                }
            };
        }
    }

    /// Does what a request's state calls for.
    async fn step(&self, filed: &Filed) -> Result<Next> {
        let request = filed.request();
        match filed.case.state {
            ApprovalState::Used => return Ok(self.conclude(&filed.case).await),
            ApprovalState::Superseded => {
                return Ok(Next::AskAgain(filed.case.reason.clone().unwrap_or_default()));
            }
            state if !state.is_open() => return Ok(Next::End(Err(filed.refusal()))),
            _ => {}
        }
        let (state, outcome) = match (expired(request, self.gate.now()), &request.network) {
            (Some(problem), _) => (ApprovalState::Expired, Err(problem)),
            (None, Some(_)) => (ApprovalState::Void, self.execute(filed).await),
            (None, None) => (ApprovalState::Void, self.run_local(filed).await),
        };
        match outcome {
            Ok(Next::AskAgain(why)) => {
                self.close(filed, ApprovalState::Superseded, &why, None).await
            }
            Ok(next) => Ok(next),
            Err(problem) if is_passing(&problem) => Ok(postponed(request, &problem)),
            Err(problem) => self.close(filed, state, &problem.message.clone(), Some(problem)).await,
        }
    }

    /// Ends a request unused, and with a `problem` its call too.
    async fn close(
        &self,
        filed: &Filed,
        state: ApprovalState,
        reason: &str,
        problem: Option<Problem>,
    ) -> Result<Next> {
        // If the request turns out to be signed, it is used by now and the commit finds it changed.
        let _caught_up =
            match self.gate.caught_up(filed.request(), Some(&self.scope().journal)).await {
                Ok(caught_up) => caught_up,
                Err(problem) => return Ok(postponed(filed.request(), &problem)),
            };
        Ok(match (self.commit(filed.closing(state, reason)?).await?, problem) {
            (true, Some(problem)) => Next::End(Err(problem)),
            _ => Next::Read(filed.request().id),
        })
    }

    /// Commits a change of a request's state. False if somebody else changed it first.
    pub(super) async fn commit(&self, batch: Batch) -> Result<bool> {
        match self.scope().journal.commit(batch).await {
            Err(StoreError::Conflict { .. }) => Ok(false),
            committed => Ok(committed.map(|()| true)?),
        }
    }

    async fn propose(&self, changed: Option<String>) -> Result<Next> {
        let changed = changed.map(|why| Warning {
            code: "changed".to_owned(),
            message: format!("This replaces an approved request, since {why}."),
        });
        match self.parse()? {
            Parsed::Chain(call, common) => self.propose_calls(call, common, changed).await,
            Parsed::Local(call) => self.propose_local(call, changed).await,
            Parsed::Read(_) => Err(Problem::internal("a read was taken for a write")),
        }
    }
}

pub(super) fn resume_hint(request: &ApprovalRequest) -> String {
    format!("To go on: avalanche-ai tasks resume {}", request.task)
}

/// An approval is not lost to a node that is down.
fn postponed(request: &ApprovalRequest, problem: &Problem) -> Next {
    let (id, hint) = (request.id, resume_hint(request));
    let note = format!("{id} could not be carried out for now: {problem:#} {hint}");
    Next::Wait(Status::AwaitingApproval, note)
}

/// Whether the same attempt may succeed later.
fn is_passing(problem: &Problem) -> bool {
    const LASTING: [&str; 5] =
        ["reverted", "token-refused", "nonce-used", "wrong-chain", "internal"];
    problem.kind == ProblemKind::Failed && !LASTING.contains(&&*problem.code)
}
