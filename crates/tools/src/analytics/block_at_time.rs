//! Which block was current at a time?

use avalanche_ai_gate::{Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Fact, Problem, Result, Timestamp};
use avalanche_ai_words::grammar::{Forms, need};
use futures::future::try_join;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::history::Moment;

pub(super) struct BlockAtTime;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// A UTC time such as 2026-03-01T14:30, or how long ago, such as 2h.
    time: Moment,
}

impl Tool for BlockAtTime {
    type Args = Args;

    const SPEC: Spec = Spec::read("block_at_time", "Which block was the latest at a given time?");

    const FORMS: Forms = Forms {
        says: "the block that was the latest at {time}",
        example: "Which block was current at noon yesterday?",
        asks: &["block|height * <time>", "<time> * block|height"],
        roles: &["<time+:time>"],
        harmless: "number closest nearest around mined produced first start utc when",
        needs: &[need("time", "At which date or time?")],
        ..Forms::NONE
    };
}

impl ReadTool for BlockAtTime {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (Args { time: Moment(time) }, context) = permit.open();
        let (evm, network) = (context.evm(), context.network().name());
        if time > Timestamp::now().max(evm.head().await?.time()) {
            let hint = "Blocks come with demand, so a future one cannot be foretold.";
            return Err(Problem::input("future-time", format!("{time:#} is in the future"), hint));
        }
        let number = evm.block_at(time).await?.ok_or_else(|| {
            let message = format!("{network} had no block yet at {time:#}");
            Problem::input("before-genesis", message, "Check the date and the network.")
        })?;
        let (block, next) = try_join(evm.at(number).header(), evm.block(number + 1)).await?;

        let subject = format!("{time:#}");
        let made = block.time();
        let mut summary =
            format!("At {time:#} the latest block on {network} was {number}, made at {made:#}.");
        let mut facts = vec![
            Fact::new(&subject, "block", number),
            Fact::new(&subject, "block_time", made),
            Fact::new(&subject, "block_hash", block.hash),
        ];
        if let Some(next) = next {
            summary += &format!(" The next one followed at {:#}.", next.time());
            facts.push(Fact::new(&subject, "next_block", next.number));
            facts.push(Fact::new(&subject, "next_block_time", next.time()));
        }
        Ok(Output::new(summary).facts(facts).with("block", number))
    }
}
