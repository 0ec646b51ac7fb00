//! The transactions behind a scripted node's stakes, and those with which the chain ends them.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    DAY, State, Transaction, Validator,
    encode::{cb58, from_cb58, id, node_id},
};

impl State {
    /// Ends the stake of transaction `stake` by a vote, and pays `amounts` in that order. An
    /// auto-renewed validator's period has an `end`. Returns the id of the reward's transaction.
    pub fn settle(
        &mut self,
        stake: &str,
        end: Option<u64>,
        granted: bool,
        amounts: &[u64],
    ) -> String {
        let type_id: u32 = if end.is_some() { 42 } else { 20 };
        let mut bytes =
            [[0, 0].as_slice(), &type_id.to_be_bytes(), &from_cb58(stake).unwrap()].concat();
        bytes.extend(end.iter().flat_map(|end| end.to_be_bytes()));
        bytes.extend(0_u32.to_be_bytes());
        let id = cb58(&Sha256::digest(bytes));
        let mut fields = json!({"txID": stake});
        if let Some(end) = end {
            fields["timestamp"] = end.into();
        }
        let status = if granted { "Committed" } else { "Aborted" };
        self.transactions
            .insert(id.clone(), Transaction { status, ..Transaction::new(type_id, fields) });
        let listed_under = if end.is_some() { &id } else { stake };
        self.transactions.get_mut(listed_under).unwrap().rewards = amounts.to_vec();
        id
    }

    /// The transaction `wanted`: one that was scripted, or that of a current stake.
    pub fn find_transaction(&self, wanted: &str) -> Option<Transaction> {
        let of_stake = |validator: &Validator| {
            if id(validator.number) == wanted {
                return Some(self.validation(validator));
            }
            let mut delegators = validator.delegators.iter().zip(validator.number * 100_000..);
            let (it, _) = delegators.find(|(_, tx)| id(*tx) == wanted)?;
            let fields = json!({
                "validator": self.term(validator, it.stake, it.days_left),
                "stake": self.staked(it.key, it.stake),
                "rewardsOwner": self.tx_owner(it.key),
            });
            Some(Transaction::new(26, fields))
        };
        self.transactions.get(wanted).cloned().or_else(|| self.validators.iter().find_map(of_stake))
    }

    fn validation(&self, validator: &Validator) -> Transaction {
        let mut fields = json!({
            "stake": self.staked(validator.staker(), validator.stake),
            "validationRewardsOwner": self.tx_owner(validator.key),
            "delegationRewardsOwner": self.tx_owner(validator.fee_key.unwrap_or(validator.key)),
        });
        if validator.next_period.is_none() {
            fields["validator"] = self.term(validator, validator.stake, validator.days_left);
            fields["shares"] = 20_000.into();
            return Transaction::new(25, fields);
        }
        let node = from_cb58(node_id(validator.number).trim_start_matches("NodeID-")).unwrap();
        fields["nodeID"] = alloy_primitives::hex::encode_prefixed(node).into();
        fields["validatorAuthority"] = self.tx_owner(validator.key);
        fields["delegationShares"] = 20_000.into();
        fields["autoCompoundRewardShares"] = 300_000.into();
        fields["period"] = ((validator.days_done + validator.days_left) * DAY).into();
        Transaction::new(40, fields)
    }

    fn term(&self, validator: &Validator, weight: u64, days_left: u64) -> Value {
        let (start, end) = (self.time - validator.days_done * DAY, self.time + days_left * DAY);
        json!({"nodeID": node_id(validator.number), "start": start, "end": end, "weight": weight})
    }

    fn staked(&self, key: u8, amount: u64) -> Value {
        let mut output = self.tx_owner(key);
        output["amount"] = amount.into();
        json!([{"assetID": self.avax_asset(), "output": output}])
    }

    /// Inside a transaction, numbers are not strings.
    fn tx_owner(&self, key: u8) -> Value {
        json!({"addresses": [self.address('P', key)], "locktime": 0, "threshold": 1})
    }
}
