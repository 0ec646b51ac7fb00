//! A scripted node's answers about addresses.

use serde_json::{Value, json};

use super::{
    State, Utxo,
    encode::{cb58, checked_hex, from_cb58},
    replies::{BAD_ARGUMENT, Reply, strings},
};

const MAX_PAGE: usize = 1024;

impl State {
    /// Lists an output under each of its owners, and starts a page with the last of the one
    /// before, as a node's index can.
    pub(super) fn utxo_page(&self, chain: char, params: &Value) -> Reply {
        let keys = self.keys(chain, params)?;
        let source = match params["sourceChain"].as_str() {
            None if chain == 'C' => return Err("no source chain provided".into()),
            None => None,
            Some(name) => Some(self.chain_called(name).ok_or_else(|| {
                format!("problem parsing source chainID {name:?}: there is no ID with alias {name}")
            })?),
        };
        let limit = params["limit"].as_u64().or_else(|| params["limit"].as_str()?.parse().ok());
        let limit = limit.and_then(|it| usize::try_from(it).ok()).filter(|it| *it > 0);
        let start = match params["startIndex"]["utxo"].as_str() {
            None => 0,
            Some(cursor) => {
                let cursor = from_cb58(cursor).ok_or("couldn't parse start index utxo")?;
                usize::from_be_bytes(*cursor.last_chunk().ok_or(BAD_ARGUMENT)?)
            }
        };
        let here = (self.utxos.iter().zip(0..)).filter(|(utxo, _)| {
            utxo.chain == chain && utxo.source == source.filter(|it| *it != chain)
        });
        let listed = keys.iter().flat_map(|key| here.clone().filter(|it| it.0.keys.contains(key)));
        let page: Vec<String> = (listed.skip(start).take(limit.unwrap_or(MAX_PAGE).min(MAX_PAGE)))
            .map(|(utxo, number)| self.encode_utxo(utxo, number))
            .collect();
        let last = (start + page.len()).saturating_sub(1).to_be_bytes();
        let cursor = cb58(&[&[0; 32][last.len()..], &last].concat());
        Ok(json!({
            "numFetched": page.len().to_string(),
            "utxos": page,
            "endIndex": {"address": params["addresses"][0], "utxo": cursor},
            "encoding": "hex",
        }))
    }

    pub(super) fn stake(&self, params: &Value) -> Reply {
        let keys = self.keys('P', params)?;
        let stakes = self.validators.iter().flat_map(|validator| {
            let delegated = validator.delegators.iter().map(|it| (it.key, it.stake));
            delegated.chain([(validator.staker(), validator.stake)])
        });
        let total: u64 = stakes.filter(|(key, _)| keys.contains(key)).map(|it| it.1).sum();
        let total = total.to_string();
        Ok(json!({"staked": total, "stakeds": {self.avax_asset(): total}, "encoding": "hex"}))
    }

    pub(super) fn encode_utxo(&self, utxo: &Utxo, number: u32) -> String {
        let asset = utxo.asset.clone().unwrap_or_else(|| self.avax_asset());
        let mut bytes = vec![0, 0];
        bytes.extend(number.to_be_bytes().repeat(8));
        bytes.extend(number.to_be_bytes());
        bytes.extend(from_cb58(&asset).unwrap());
        if let Some(until) = utxo.stake_only_until {
            bytes.extend(22_u32.to_be_bytes());
            bytes.extend(until.to_be_bytes());
        }
        bytes.extend(7_u32.to_be_bytes());
        bytes.extend(utxo.amount.to_be_bytes());
        bytes.extend(utxo.locktime.to_be_bytes());
        bytes.extend(utxo.threshold.to_be_bytes());
        bytes.extend(u32::try_from(utxo.keys.len()).unwrap().to_be_bytes());
        bytes.extend(utxo.keys.iter().flat_map(|key| [*key; 20]));
        checked_hex(&bytes)
    }

    pub(super) fn chain_called(&self, name: &str) -> Option<char> {
        let is_it = |chain: &char| name == chain.to_string() || name == self.blockchain_id(*chain);
        ['P', 'X', 'C'].into_iter().find(is_it)
    }

    /// The keys among `addresses`, which must be of this chain and network.
    fn keys(&self, chain: char, params: &Value) -> Result<Vec<u8>, String> {
        let addresses = strings(&params["addresses"])?;
        if addresses.is_empty() {
            return Err("no addresses provided".into());
        }
        let mut keys = Vec::new();
        for address in addresses {
            let refuse = |cause: &str| format!("couldn't parse address {address:?}: {cause}");
            let body = address.strip_prefix(&format!("{chain}-"));
            let body = body.ok_or_else(|| refuse("mismatched chainIDs"))?;
            let (hrp, bytes) = bech32::decode(body).map_err(|_| refuse("invalid checksum"))?;
            if hrp.as_str() != self.hrp() {
                return Err(refuse(&format!("expected hrp {:?} but got \"{hrp}\"", self.hrp())));
            }
            keys.extend(bytes.first().filter(|key| bytes == [**key; 20]));
        }
        Ok(keys)
    }
}
