//! A ledger in memory.

use std::collections::BTreeMap;

use avalanche_ai_evidence::{
    Bundle, Draft, Entry, LedgerKey,
    record::{
        Answer, Check, Decision, Intent, PolicyCheck, Receipt, Record, Status, ToolResult,
        Verification,
    },
    report::Report,
    tree::{Claim, Tip},
};
use avalanche_ai_types::{Capability, Digest, Fact, Observed, Result, Risk, TaskId, Verdict};
use serde_json::{Map, json};

#[derive(Default)]
pub(crate) struct Tree {
    pub(crate) tip: Tip,
    completed: Vec<Vec<Digest>>,
}

impl Tree {
    pub(crate) fn push(&mut self, leaf: Digest) {
        self.completed.push(self.tip.push(leaf));
    }

    /// Proves from the records that the claim asks for, and no others.
    pub(crate) fn prove(&self, claim: Claim, size: u64) -> Vec<Digest> {
        let stored = |index| (index, self.completed[usize::try_from(index).unwrap()].clone());
        claim
            .prove(size, &BTreeMap::from_iter(claim.records(size).into_iter().map(stored)))
            .unwrap()
    }
}

pub(crate) struct Log {
    pub(crate) key: LedgerKey,
    tree: Tree,
    entries: Vec<Entry>,
}

impl Log {
    pub(crate) fn new() -> Self {
        let key = LedgerKey::generate().unwrap().parse().unwrap();
        Self { key, tree: Tree::default(), entries: Vec::new() }
    }

    pub(crate) fn append(&mut self, task: TaskId, body: &impl Record) {
        let mut draft = Draft::new(task, body).unwrap();
        if draft.is_receipt() {
            draft.cite(self.of(task).map(|entry| entry.header.index).collect()).unwrap();
        }
        let entry = draft.seal(self.tree.tip.size(), self.tree.tip.last());
        self.tree.push(entry.hash());
        self.entries.push(entry);
    }

    /// Appends the seven records of a balance query, with `text` wherever outsiders have a say.
    pub(crate) fn task(&mut self, text: &str) -> TaskId {
        let task = TaskId::random().unwrap();
        let intent = Intent {
            objective: text.into(),
            action: "run".into(),
            actor: text.into(),
            capabilities: vec![Capability::ChainRead],
            constraints: Map::new(),
            expected: vec!["chain-id".into()],
            risk: Risk::Low,
            network: Some("local".into()),
            conversation: None,
        };
        self.append(task, &intent);
        let (verdict, rules) = (Verdict::Allow, vec!["baseline-allow".into()]);
        self.append(task, &PolicyCheck { verdict, rules, policy: Digest::default() });
        self.append(task, &decision(verdict));
        let fact = Fact::new(text, text, "1.5").unit(text).on(text).at_block(12);
        self.append(task, &ToolResult { facts: vec![fact], ..result() });
        self.append(task, &Answer::new(text));
        self.append(task, &Verification::new("chain-id", Check::Verified, text));
        let mut receipt = Receipt::new(task, Status::Completed, text, verdict);
        receipt.verifiers.insert("chain-id".into(), Check::Verified);
        receipt.labels.push(text.into());
        self.append(task, &receipt);
        task
    }

    pub(crate) fn bundle(&self, task: TaskId) -> Bundle {
        let head = self.tree.tip.head();
        let proof = |entry: &Entry| self.tree.prove(Claim::Includes(entry.header.index), head.size);
        Bundle::new(&self.key.sign(head).unwrap(), self.of(task).map(|it| (it.clone(), proof(it))))
    }

    pub(crate) fn verify(&self, file: impl AsRef<[u8]>) -> Result<Report> {
        Bundle::parse(file.as_ref())?.verify(self.key.public())?.report()
    }

    fn of(&self, task: TaskId) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.header.task == task)
    }
}

pub(crate) fn decision(verdict: Verdict) -> Decision {
    Decision {
        call: 1,
        tool: "balance_get".into(),
        arguments: json!({"address": "0x01", "depth": [0, -3, null, true]}),
        domain: None,
        network: Some("local".into()),
        verdict,
        rules: vec!["baseline-allow".into()],
    }
}

pub(crate) fn result() -> ToolResult {
    let output = json!({"summary": "It holds 1.5 AVAX."});
    ToolResult { call: 1, output, facts: vec![], error: None, observed: Observed::default() }
}
