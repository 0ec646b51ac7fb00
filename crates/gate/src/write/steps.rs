//! Taking a write as far as it can go, from wherever it stands.

use avalanche_ai_approval::{ApprovalRequest, Payload, Warning};
use avalanche_ai_books::{Event, StoredCase};
use avalanche_ai_evidence::record::{ApprovalState, Status, Waiting};
use avalanche_ai_types::{ApprovalId, Problem, ProblemKind, Result};

use super::{
    call::{Next, WriteCall},
    local::interrupted,
};
use crate::{outcome::Outcome, parsed::Parsed};

impl WriteCall<'_> {
    /// Starts with a new request.
    pub(crate) async fn begin(&self) -> Result<Outcome> {
        self.drive(self.propose(None).await).await
    }

    /// Goes on with the request `id`.
    pub(crate) async fn go_on(&self, id: ApprovalId) -> Result<Outcome> {
        self.drive(Next::Read(id)).await
    }

    async fn drive(&self, mut next: Next) -> Result<Outcome> {
        let (call, journal) = (self.number, &self.scope().journal);
        loop {
            next = match next {
                Next::Read(id) => self.step(&self.books().approvals.stored(id).await?).await?,
                Next::AskAgain(why) => self.propose(Some(why)).await,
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

    /// Has the tool say what it would do, and asks for approval of that. `changed` is why an
    /// earlier request no longer holds.
    async fn propose(&self, changed: Option<String>) -> Next {
        let changed = changed.map(|why| {
            Warning::new("changed", format!("This replaces an approved request, since {why}."))
        });
        let next = match self.parse() {
            Ok(Parsed::Chain(call, options)) => self.propose_evm(call, options, changed).await,
            Ok(Parsed::Local(call)) => self.propose_local(call, changed).await,
            Ok(Parsed::Read(_)) => Err(Problem::internal("a read was taken for a write")),
            Err(problem) => Err(problem),
        };
        next.unwrap_or_else(|problem| Next::End(Err(problem)))
    }

    /// Does what a request's state calls for.
    async fn step(&self, stored: &StoredCase) -> Result<Next> {
        let request = stored.request();
        match stored.case.state {
            ApprovalState::Used => {
                return Ok(match &request.payload {
                    Payload::Local(_) => Next::End(Err(interrupted(request))),
                    Payload::Evm(payload) => self.conclude_evm(&stored.case.asked, payload).await,
                });
            }
            ApprovalState::Superseded => {
                return Ok(Next::AskAgain(stored.case.reason.clone().unwrap_or_default()));
            }
            state if !state.is_open() => return Ok(Next::End(Err(stored.refusal()))),
            _ => {}
        }
        if self.scope().in_background && !self.books().policy_history.is_current() {
            let note = format!(
                "{} is left for you, since the policy has changed after this process started. {}",
                request.id,
                self.resume_hint()
            );
            return Ok(Next::Wait(Status::AwaitingApproval, note));
        }
        let (state, outcome) =
            match (request.check_unexpired(self.books().db.now()), &request.payload) {
                (Err(expired), _) => (ApprovalState::Expired, Err(expired)),
                (Ok(()), Payload::Local(payload)) => {
                    (ApprovalState::Void, self.run_local(stored, payload).await)
                }
                (Ok(()), Payload::Evm(payload)) => {
                    (ApprovalState::Void, self.run_evm(stored, payload).await)
                }
            };
        match outcome {
            Ok(Next::AskAgain(why)) => {
                self.close(stored, ApprovalState::Superseded, &why, None).await
            }
            Ok(next) => Ok(next),
            Err(problem) if is_transient(&problem) => Ok(self.postpone(request, &problem)),
            Err(problem) => {
                self.close(stored, state, &problem.message.clone(), Some(problem)).await
            }
        }
    }

    /// Ends a request unused, and with a `problem` its call too.
    async fn close(
        &self,
        stored: &StoredCase,
        state: ApprovalState,
        reason: &str,
        problem: Option<Problem>,
    ) -> Result<Next> {
        let (request, journal) = (stored.request(), &self.scope().journal);
        // The signer may have signed it for a process that died. Catching up then marks it as used,
        // and the commit below finds it changed.
        let _caught_up =
            match self.context.services.evm.recovery().hold(request, Some(journal)).await {
                Ok(caught_up) => caught_up,
                Err(problem) => return Ok(self.postpone(request, &problem)),
            };
        Ok(match (journal.try_commit(stored.closing(state, reason)?).await?, problem) {
            (true, Some(problem)) => Next::End(Err(problem)),
            _ => Next::Read(request.id),
        })
    }

    /// Keeps a request open, so that its approval is not lost to a node that is down.
    fn postpone(&self, request: &ApprovalRequest, problem: &Problem) -> Next {
        let (id, hint) = (request.id, self.resume_hint());
        let note = format!("{id} could not be carried out for now: {problem:#} {hint}");
        Next::Wait(Status::AwaitingApproval, note)
    }
}

/// Whether the same attempt may succeed later.
fn is_transient(problem: &Problem) -> bool {
    const LASTING: [&str; 5] =
        ["reverted", "token-refused", "nonce-used", "wrong-chain", "internal"];
    problem.kind == ProblemKind::Failed && !LASTING.contains(&&*problem.code)
}
