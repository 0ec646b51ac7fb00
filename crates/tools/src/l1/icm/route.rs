//! A message, followed to where its tokens ended: over a second hop, or to a fallback address.

use avalanche_ai_types::{Fact, Result, Timestamp};

use super::{
    journey::{Journey, Report, Status},
    messenger::Sighting,
    transfer::{Fate, Order},
};
use crate::l1::peers::placed;

/// One message, and what its recipient did with the tokens if that is in question.
struct Hop {
    journey: Journey,
    fate: Option<Fate>,
}

/// Tells of the message that `near` has seen, and of the second hop if it has one.
pub(super) async fn tell(
    near: Sighting,
    since: Option<Timestamp>,
    report: &mut Report,
) -> Result<()> {
    // A transaction at a bridge's home delivers the first hop and also sends the second.
    if report.told.contains(&near.id) {
        return Ok(());
    }
    let first = Hop::read(near, since).await?;
    let (Some(Fate::Routed(onward)), Some(home)) = (&first.fate, first.journey.destination())
    else {
        first.tell(first.verdict(), report).await;
        return Ok(());
    };
    let mut near = Sighting::read(home.chain.clone(), onward.id).await?;
    near.sent = Some((**onward).clone());
    let second = Hop::read(near, since).await?;
    let (status, words) = second.verdict();
    let (overall, outcome) = match status {
        Status::Executed | Status::ExecutedOnRetry => (Status::Executed, "arrived"),
        Status::ExecutionFailed => (Status::SecondHopFailed, "have not arrived"),
        Status::NotDelivered | Status::Undeliverable => {
            (Status::SecondHopPending, "have not arrived")
        }
        Status::Sent | Status::Delivered => (Status::SecondHopUnknown, "may not have arrived"),
        other => (other, "did not all reach their recipient"),
    };
    let whole = format!(
        "is the first hop of a token transfer, whose tokens {outcome}. The bridge's home on {} \
         sent them on in message {}.",
        home.name(),
        onward.id
    );
    first.tell((overall, whole), report).await;
    report.facts.push(placed(Fact::new(home.id, "second_hop", onward.id), &home.chain));
    second.tell((status, words), report).await;
    Ok(())
}

impl Hop {
    async fn read(near: Sighting, since: Option<Timestamp>) -> Result<Self> {
        let journey = Journey::from_one_end(near, since).await?;
        let accepted = matches!(journey.verdict().0, Status::Executed | Status::ExecutedOnRetry);
        let fate = match (journey.destination().filter(|_| accepted), journey.message()) {
            (None, _) => None,
            (Some(_), None) => Some(Fate::Unknown),
            (Some(end), Some(message)) => match Order::of(message) {
                Some(order) => Some(Fate::read(end, message.recipient, order).await?),
                None => None,
            },
        };
        Ok(Self { journey, fate })
    }

    fn verdict(&self) -> (Status, String) {
        let name = self.journey.destination().map_or("", Sighting::name);
        let (status, but) = match self.fate {
            None | Some(Fate::Taken) => return self.journey.verdict(),
            Some(Fate::PartlyTaken(_)) => (
                Status::PartlySentToFallback,
                "the contract that it called did not take all of its tokens",
            ),
            Some(Fate::CallFailed(_)) => (
                Status::CallFailed,
                "the call that it carried failed, so the contract got no tokens. It cannot be retried",
            ),
            Some(Fate::Unroutable(_)) => (
                Status::SentToFallback,
                "the bridge's home did not send its tokens on, so the recipient got none. The \
                 second remote was not registered or lacked collateral, or the amount was too \
                 small for it",
            ),
            Some(Fate::Routed(_) | Fate::Unknown) => (
                Status::Delivered,
                "where any tokens in it went is unknown. Its recipient accepted it, which a \
                 bridge also does when it pays a fallback address",
            ),
        };
        (status, format!("was delivered to {name}, but {but}."))
    }

    async fn tell(&self, verdict: (Status, String), report: &mut Report) {
        self.journey.tell(verdict, report).await;
        let refund = self.fate.as_ref().and_then(Fate::refund);
        let Some((refund, end)) = refund.zip(self.journey.destination()) else { return };
        let (words, (amount, unit)) = refund.amount(end).await;
        let (to, name) = (refund.to, end.name());
        report.lines.push(format!("- The fallback address {to} was paid {words} on {name}."));
        let facts = [
            Fact::new(end.id, "fallback_address", to),
            Fact::new(end.id, "paid_to_fallback", amount).unit(unit),
        ];
        report.facts.extend(facts.map(|fact| placed(fact, &end.chain)));
    }
}
