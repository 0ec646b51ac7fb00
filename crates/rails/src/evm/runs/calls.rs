//! Whether a payment that comes from no file is a retry.

use avalanche_ai_approval::Warning;
use avalanche_ai_types::Result;

use super::{
    collection::Runs,
    plan::{Plan, Remainder},
    run::{Instalment, Purpose, Subject},
};
use crate::{evm::proposal::Step, outbox::submission::OutboxTx};

impl Runs<'_> {
    /// Decides what is to be sent of `steps`, which come from no file and are known by `key`.
    pub(crate) async fn plan_calls(
        &self,
        key: String,
        steps: Vec<Step>,
        is_batch: bool,
        purpose: Purpose,
    ) -> Result<Plan> {
        let subject = Subject::Calls(key);
        let (newest, start) = (self.newest_run(&subject).await?, self.start);
        let instalment = Instalment::first(subject, newest.as_ref(), purpose);
        let mut warning = None;
        if let Some(run) = newest.filter(|it| it.was_unfinished_at(start))
            && purpose == Purpose::Unsaid
        {
            let (submission, is_fresh) =
                (self.tracker().look_again(run.latest).await?, run.is_fresh_at(start));
            let mut may_repeat = !submission.txs.iter().any(OutboxTx::is_unpaid);
            if may_repeat && is_fresh {
                return Ok(Plan::Join(run.latest));
            }
            if !may_repeat && is_batch {
                let tally = self.tally(&run, None, &steps).await?;
                // An amount that has moved with a balance or a price is not found among the steps.
                may_repeat = tally.lacks_paid;
                if !may_repeat && tally.shared() > 0 {
                    return self.continuing(&run, steps, instalment, !is_fresh).await;
                }
            }
            warning = may_repeat.then(|| Warning::repeat(format!(
                "Exactly this was sent at {:#}, and this may be its retry: `avalanche-ai tasks resume {}` shows what came of it. Approving does it again.",
                run.signed, submission.task
            )));
        }
        let (instalment, by_hand) = (Some(instalment), warning.is_some());
        Ok(Plan::Send(Box::new(Remainder { steps, instalment, warning, by_hand })))
    }
}
