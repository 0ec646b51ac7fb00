//! A bundle's integrity: that it is one task's whole story, as the ledger's key signed it.

use avalanche_ai_types::{Problem, Result};

use super::{Bundle, Item};
use crate::{
    Checkpoint, Entry, VerifierKey, bad_record,
    record::{DISCLAIMER, Receipt},
};

/// A bundle whose integrity has been checked. Only [`Bundle::verify`] makes one.
#[derive(Clone, Debug)]
pub struct VerifiedBundle {
    pub(crate) key: VerifierKey,
    pub(crate) checkpoint: Checkpoint,
    pub(crate) receipt: Receipt,
    pub(crate) items: Vec<Item>,
}

impl VerifiedBundle {
    /// The records that are not withheld, in order.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.items.iter().filter_map(Item::entry)
    }
}

impl Bundle {
    /// Checks the checkpoint's signature, every record and proof, and that none is missing.
    pub fn verify(self, key: &VerifierKey) -> Result<VerifiedBundle> {
        let checkpoint = Checkpoint::open(&self.checkpoint, key)?;
        let mut previous = None;
        for (place, item) in self.items.iter().enumerate() {
            let at = |problem: Problem| problem.at(format_args!("entries[{place}]"));
            let index = item.header().index;
            if !checkpoint.head().includes(index, item.header().hash(), &item.proof) {
                let fault = "its header and proof do not lead to the signed checkpoint";
                return Err(at(bad_record(index, fault)));
            }
            item.entry().map_or(Ok(()), Entry::check).map_err(at)?;
            if let Some(previous) = previous.replace(index).filter(|&previous| previous >= index) {
                let fault = format_args!("it is out of order, after record {previous}");
                return Err(at(bad_record(index, fault)));
            }
        }
        let receipt = receipt(&self.items)?;
        Ok(VerifiedBundle { key: key.clone(), checkpoint, receipt, items: self.items })
    }
}

/// The receipt at the end, provided that the entries before it are exactly those that it cites.
fn receipt(items: &[Item]) -> Result<Receipt> {
    let incomplete = |message: String| {
        let hint = "Ask its sender for the bundle as it was exported.";
        Problem::unverified("incomplete-bundle", message, hint)
    };
    let no_receipt = || incomplete("the bundle does not end with a readable receipt".to_owned());
    let (last, cited) = items.split_last().ok_or_else(no_receipt)?;
    let receipt: Receipt = last.entry().ok_or_else(no_receipt)?.body()?.ok_or_else(no_receipt)?;
    if receipt.disclaimer != DISCLAIMER {
        return Err(bad_record(last.header().index, "the receipt lacks the fixed disclaimer"));
    }

    for (place, item) in items.iter().enumerate() {
        let (index, task) = (item.header().index, item.header().task);
        if task != receipt.id {
            let fault = format_args!("it is of {task}, and the receipt is of {}", receipt.id);
            return Err(bad_record(index, fault).at(format_args!("entries[{place}]")));
        }
    }
    let held: Vec<u64> = cited.iter().map(|item| item.header().index).collect();
    if let Some(index) = receipt.evidence.iter().find(|index| held.binary_search(index).is_err()) {
        return Err(incomplete(format!("record {index}, which the receipt cites, is missing")));
    }
    if held != receipt.evidence {
        return Err(incomplete("the receipt does not cite every record before it".to_owned()));
    }
    Ok(receipt)
}
