//! What is this P-Chain transaction, and was it accepted?

mod staking;

use avalanche_ai_chain::{
    Node,
    node::{PlatformTx, TxKind, TxStatus},
};
use avalanche_ai_gate::{Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Chain, Fact, Id, NanoAvax, Result, text::shorten};
use avalanche_ai_words::grammar::{Forms, need};
use futures::try_join;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::primary::{Gaps, at_height, avax};

pub(super) struct PchainTxGet;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The transaction's id, in cb58.
    tx_id: Id,
}

impl Tool for PchainTxGet {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "pchain_tx_get",
        "What is this P-Chain transaction, and was it accepted? Its type, amounts and fee, and for \
         a stake that has ended, whether its reward was paid or forfeited.",
    );

    const FORMS: Forms = Forms {
        says: "the P-Chain transaction {tx_id}",
        example: "Was the P-Chain transaction ID accepted?",
        asks: &[
            "transaction|tx|txn <id>",
            "!p chain transaction|tx",
            "<id> * accept|commit|reward",
            "status of <id>",
            "<id>",
        ],
        roles: &["<tx_id+:id>"],
        harmless: "p explain staking delegation happen status forfeit when why",
        needs: &[need("tx_id", "Which P-Chain transaction? Give its id.")],
        ..Forms::NONE
    };
}

impl ReadTool for PchainTxGet {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (Args { tx_id: id }, context) = permit.open();
        let (node, network) = (context.node(), context.network().name());
        let (status, tx, avax, height) = try_join!(
            node.platform_tx_status(id),
            node.platform_tx(id),
            node.avax_asset(),
            node.height(Chain::P)
        )?;
        let mut story =
            Story { id, avax, lines: Vec::new(), facts: Vec::new(), gaps: Gaps::default() };
        let (name, standing) = match status {
            TxStatus::Committed => ("committed", "was accepted, which is final"),
            TxStatus::Aborted => ("aborted", "was aborted: the validators voted its proposal down"),
            TxStatus::Processing => ("processing", "is being processed, and is not accepted yet"),
            TxStatus::Dropped { reason } => {
                story.facts.push(Fact::new(id, "drop_reason", shorten(&reason, 300)).untrusted());
                ("dropped", "was dropped by this node, and changed nothing")
            }
            TxStatus::Unknown => return Err(node.unknown_transaction(id).await.into()),
        };
        story.lines.push(format!("P-Chain transaction {id} on {network} {standing}."));
        story.facts.insert(0, Fact::new(id, "status", name));
        match tx {
            Some(tx) => story.tell(&tx, node).await,
            None => story.gaps.note("its contents, which a node gives only once it is accepted"),
        }
        let Story { lines, facts, gaps, .. } = story;
        Ok(Output::new(lines.join("\n")).facts(at_height(facts, height)).gaps(gaps.finish()?))
    }
}

struct Story {
    id: Id,
    /// The asset id of AVAX.
    avax: Id,
    lines: Vec<String>,
    facts: Vec<Fact>,
    gaps: Gaps,
}

impl Story {
    async fn tell(&mut self, tx: &PlatformTx, node: &Node) {
        let id = self.id;
        match tx.kind {
            Some(kind) => {
                self.lines.push(format!("Its type is {}: it {}.", kind.name(), kind.purpose()));
                self.facts.push(Fact::new(id, "type", kind.name()));
            }
            None => self.gaps.note("its type, which this program does not know"),
        }
        let is_plain = tx.kind == Some(TxKind::Base);
        for (name, label, amount) in [
            ("stake", "Stake", tx.staked(self.avax)),
            ("imported", "Imported", tx.imported(self.avax)),
            ("exported", "Exported", tx.exported(self.avax)),
            ("added_to_l1_balances", "Added to L1 validators' balances", tx.funded()),
            (
                "outputs",
                "Sent, change included",
                if is_plain { tx.paid_out(self.avax) } else { NanoAvax(0) },
            ),
            ("fee", "Fee", tx.fee(self.avax)),
        ] {
            if amount.0 > 0 {
                self.detail(label, avax(id, name, amount));
            }
        }
        let owners = tx.rewards_owner.iter().flat_map(|owner| &owner.addresses);
        let details = [
            ("Node", tx.node_id().map(|it| Fact::new(id, "node_id", it))),
            (
                "Subnet",
                tx.subnet_id.filter(|it| *it != Id::ZERO).map(|it| Fact::new(id, "subnet_id", it)),
            ),
            ("Validation", tx.validation_id.map(|it| Fact::new(id, "validation_id", it))),
            ("Staking transaction", tx.staking_tx.map(|it| Fact::new(id, "staking_tx", it))),
            (
                "Delegation fee",
                tx.delegation_fee().map(|it| Fact::new(id, "delegation_fee", it).unit("%")),
            ),
        ];
        let owners = owners.map(|it| ("Reward address", Some(Fact::new(id, "reward_address", it))));
        for (label, fact) in details.into_iter().chain(owners) {
            fact.into_iter().for_each(|fact| self.detail(label, fact));
        }
        self.facts
            .extend(tx.chain_name.iter().map(|it| Fact::new(id, "chain_name", it).untrusted()));
        self.crossing(tx, node).await;
        self.staking(tx, node).await;
    }

    fn detail(&mut self, label: &str, fact: Fact) {
        self.lines.push(format!("- {label}: {}", fact.reading().replace(" %", "%")));
        self.facts.push(fact);
    }

    async fn crossing(&mut self, tx: &PlatformTx, node: &Node) {
        let ends = [
            ("From", "source_chain", tx.source_chain),
            ("To", "destination_chain", tx.destination_chain),
        ];
        for (label, name, chain) in ends {
            let Some(chain) = chain else { continue };
            let known = node.primary_chain(chain).await;
            let chain = known.map_or(chain.to_string(), |it| format!("{it}-Chain"));
            self.detail(label, Fact::new(self.id, name, chain));
        }
        if tx.destination_chain.is_some() {
            let line = "The funds arrive only with an import there. portfolio shows whether they still wait.";
            self.lines.push(line.into());
        }
    }
}
