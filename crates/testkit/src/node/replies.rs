//! A scripted node's answer to each method.

use serde_json::{Map, Value, json};

use super::{
    AVAX, DAY, L1Validator, State, Subnet, Transaction, Utxo, Validator,
    encode::{cb58, checked_hex, from_cb58, id, node_id, rfc3339},
};

/// A result, or the message of an error with code -32000.
pub(super) type Reply = Result<Value, String>;

pub(super) const BAD_ARGUMENT: &str = "couldn't unmarshal an argument. Ensure arguments are valid \
    and properly formatted. See documentation for example calls";

impl State {
    pub(super) fn reply(&self, service: &str, method: &str, params: &Value) -> Reply {
        let no_method = || format!("rpc: can't find method {method:?}");
        let Some(name) = method.strip_prefix(service).and_then(|it| it.strip_prefix('.')) else {
            return Err(format!("rpc: can't find service {method:?}"));
        };
        if self.hidden.iter().any(|prefix| method.starts_with(prefix)) {
            return Err(no_method());
        }
        if !params.is_object() && !params.is_null() {
            return Err(BAD_ARGUMENT.into());
        }
        if let Some(result) = self.answers.get(method) {
            return Ok(result.clone());
        }
        let reply = match (service, name) {
            ("platform", "getUTXOs") => Some(self.utxo_page('P', params)),
            ("avm", "getUTXOs") => Some(self.utxo_page('X', params)),
            ("avax", "getUTXOs") => Some(self.utxo_page('C', params)),
            ("avm", "getHeight") => Some(Ok(json!({"height": "2400"}))),
            ("avm", "getTx") => Some(Err("not found".into())),
            ("avm", "getAssetDescription") => Some(Ok(
                json!({"assetID": params["assetID"], "name": "Ticket", "symbol": "TIX", "denomination": "2"}),
            )),
            ("health", "health") => Some(Ok(self.health())),
            ("platform", _) => self.platform(name, params).transpose(),
            ("info", _) => self.info(name, params).transpose(),
            _ => None,
        };
        reply.unwrap_or_else(|| Err(no_method()))
    }

    fn platform(&self, name: &str, params: &Value) -> Result<Option<Value>, String> {
        let (subnet, tx) = (id_in(params, "subnetID")?, id_in(params, "txID")?);
        Ok(Some(match name {
            "getHeight" => json!({"height": "1200"}),
            "getCurrentSupply" => json!({"supply": self.supply.to_string(), "height": "1200"}),
            "getStakingAssetID" => json!({"assetID": self.avax_asset()}),
            "getMinStake" => {
                let least = if self.network == "fuji" { [1, 1] } else { [2000, 25] };
                let [validator, delegator] = least.map(|avax| (avax * AVAX).to_string());
                json!({"minValidatorStake": validator, "minDelegatorStake": delegator})
            }
            "getValidatorFeeState" => {
                json!({"excess": 0, "price": self.validator_fee, "timestamp": rfc3339(self.time)})
            }
            "getStake" => self.stake(params)?,
            "getCurrentValidators" => self.current_validators(&subnet, params)?,
            "getSubnet" if subnet == cb58(&[0; 32]) => {
                return Err("the primary network isn't a subnet".into());
            }
            "getSubnet" => self.describe(self.subnet(&subnet).ok_or("not found")?),
            "validates" => {
                let missing = || format!("problem retrieving subnet {subnet:?}: not found");
                json!({"blockchainIDs": self.subnet(&subnet).ok_or_else(missing)?.chains})
            }
            "getBlockchains" => {
                let chains = self.subnets.iter().flat_map(|subnet| {
                    subnet.chains.iter().map(|chain| json!({"id": chain, "subnetID": subnet.id}))
                });
                json!({"blockchains": chains.collect::<Value>()})
            }
            "validatedBy" => self.validated_by(&id_in(params, "blockchainID")?)?,
            "getL1Validator" => self.l1_validator(&id_in(params, "validationID")?)?,
            "getTx" => self.transaction(&tx, params)?,
            "getTxStatus" => match self.find_transaction(&tx).map_or("Unknown", |it| it.status) {
                "Dropped" => json!({"status": "Dropped", "reason": "insufficient unlocked funds"}),
                status => json!({"status": status}),
            },
            "getRewardUTXOs" => {
                let rewards = self.transactions.get(&tx).into_iter().flat_map(|it| &it.rewards);
                let encode =
                    |(amount, n): (&u64, u32)| self.encode_utxo(&Utxo::new('P', 0, *amount), n);
                let mut utxos: Vec<_> = rewards.zip(0..).map(encode).collect();
                // A node promises no order.
                utxos.reverse();
                json!({"numFetched": utxos.len().to_string(), "utxos": utxos, "encoding": "hex"})
            }
            _ => return Ok(None),
        }))
    }

    fn info(&self, name: &str, params: &Value) -> Result<Option<Value>, String> {
        let chain = |key: &str| {
            let name = params[key].as_str().ok_or(format!("argument '{key}' not given"))?;
            self.chain_called(name).ok_or(format!("there is no chain with alias/ID '{name}'"))
        };
        Ok(Some(match name {
            "getNetworkID" => json!({"networkID": match self.network {
                "mainnet" => "1",
                "fuji" => "5",
                _ => "12345",
            }}),
            "getNodeID" => json!({"nodeID": node_id(1)}),
            "getNodeVersion" => {
                json!({"version": "avalanchego/1.15.0", "databaseVersion": "v1.4.5"})
            }
            "getBlockchainID" => json!({"blockchainID": self.blockchain_id(chain("alias")?)}),
            "isBootstrapped" => {
                chain("chain").map(|_| json!({"isBootstrapped": self.bootstrapped}))?
            }
            "upgrades" => {
                json!({"heliconTime": rfc3339(self.helicon), "graniteEpochDuration": 300_000_000_000_u64})
            }
            "peers" => {
                let peer = |(version, n)| json!({"nodeID": node_id(n), "version": format!("avalanchego/{version}")});
                let peers: Vec<_> = self.peers.iter().zip(2..).map(peer).collect();
                json!({"numPeers": peers.len().to_string(), "peers": peers})
            }
            "uptime" => {
                let own = self.validators.iter().find(|it| it.number == 1);
                let own = own.ok_or("couldn't get node uptime: node is not a validator")?;
                json!({
                    "rewardingStakePercentage": if own.uptime < 90.0 { "0.0000" } else { "100.0000" },
                    "weightedAveragePercentage": format!("{:.4}", own.uptime),
                })
            }
            _ => return Ok(None),
        }))
    }

    fn health(&self) -> Value {
        let behind = (!self.bootstrapped).then_some(("bootstrapped", "subnets not bootstrapped"));
        let failing: Vec<_> = self.failing.iter().copied().chain(behind).collect();
        let passing = json!({"timestamp": rfc3339(self.time), "duration": 2333});
        let mut checks: Map<_, _> =
            ["C", "P", "X", "network"].iter().map(|it| ((*it).into(), passing.clone())).collect();
        for (name, error) in &failing {
            checks.insert((*name).into(), json!({"error": error, "contiguousFailures": 3}));
        }
        json!({"checks": checks, "healthy": failing.is_empty()})
    }

    fn current_validators(&self, subnet: &str, params: &Value) -> Reply {
        let nodes = strings(&params["nodeIDs"])?;
        let is_wanted = |number| nodes.is_empty() || nodes.contains(&&*node_id(number));
        let validators: Vec<Value> = if subnet == cb58(&[0; 32]) {
            let wanted = self.validators.iter().filter(|it| is_wanted(it.number));
            wanted.map(|it| self.primary_entry(it, nodes.len() == 1)).collect()
        } else {
            let all = self.subnet(subnet).into_iter().flat_map(|it| &it.validators);
            all.filter(|it| is_wanted(it.number)).map(|it| self.l1_entry(it)).collect()
        };
        Ok(json!({"validators": validators}))
    }

    fn primary_entry(&self, validator: &Validator, with_delegators: bool) -> Value {
        let staker = |tx, stake: u64, days_left: u64| {
            json!({
                "txID": id(tx),
                "startTime": (self.time - validator.days_done * DAY).to_string(),
                "endTime": (self.time + days_left * DAY).to_string(),
                "weight": stake.to_string(),
                "nodeID": node_id(validator.number),
                "potentialReward": (stake / 20).to_string(),
            })
        };
        let mut entry =
            staker(validator.number, validator.stake + validator.restaked, validator.days_left);
        let delegated: u64 = validator.delegators.iter().map(|it| it.stake).sum();
        entry["validationRewardOwner"] = self.owner(validator.key);
        entry["delegationRewardOwner"] = self.owner(validator.fee_key.unwrap_or(validator.key));
        entry["accruedDelegateeReward"] = "0".into();
        entry["delegationFee"] = format!("{:.4}", validator.fee).into();
        entry["uptime"] = format!("{:.4}", validator.uptime).into();
        entry["connected"] = validator.connected.into();
        entry["signer"] = json!({
            "publicKey": format!("0x{}", "a1".repeat(48)),
            "proofOfPossession": format!("0x{}", "b2".repeat(96)),
        });
        entry["delegatorCount"] = validator.delegators.len().to_string().into();
        entry["delegatorWeight"] = delegated.to_string().into();
        if let Some(seconds) = validator.next_period {
            entry["validatorAuthority"] = self.owner(validator.key);
            entry["nextPeriod"] = seconds.to_string().into();
            entry["autoCompoundRewardShares"] = "0".into();
        }
        if with_delegators {
            let delegators = validator.delegators.iter().zip(validator.number * 100_000..);
            entry["delegators"] = (delegators.map(|(delegator, tx)| {
                let mut entry = staker(tx, delegator.stake, delegator.days_left);
                entry["rewardOwner"] = self.owner(delegator.key);
                entry
            }))
            .collect();
        }
        entry
    }

    fn l1_entry(&self, validator: &L1Validator) -> Value {
        let mut entry = json!({
            "nodeID": node_id(validator.number),
            "weight": validator.weight.to_string(),
            "startTime": (self.time - 30 * DAY).to_string(),
        });
        if let Some(balance) = validator.balance {
            entry["validationID"] = id(9000 + validator.number).into();
            entry["remainingBalanceOwner"] = self.owner(0);
            entry["deactivationOwner"] = self.owner(0);
            entry["minNonce"] = "0".into();
            entry["balance"] = balance.to_string().into();
        } else {
            entry["txID"] = id(validator.number).into();
            entry["endTime"] = (self.time + 10 * DAY).to_string().into();
        }
        entry
    }

    fn l1_validator(&self, validation: &str) -> Reply {
        let found = self.subnets.iter().find_map(|subnet| {
            let mut entries = subnet.validators.iter().map(|it| self.l1_entry(it));
            let mut entry = entries.find(|entry| entry["validationID"] == validation)?;
            entry["subnetID"] = subnet.id.clone().into();
            Some(entry)
        });
        found.ok_or(format!("fetching L1 validator {validation:?} failed: not found"))
    }

    fn describe(&self, subnet: &Subnet) -> Value {
        let none = cb58(&[0; 32]);
        let manager = subnet.chains.first().filter(|_| subnet.converted);
        json!({
            "isPermissioned": !subnet.converted,
            "controlKeys": [self.address('P', 0)],
            "threshold": "1",
            "locktime": "0",
            "subnetTransformationTxID": none,
            "conversionID": if subnet.converted { id(7999) } else { none.clone() },
            "managerChainID": manager.unwrap_or(&none),
            "managerAddress": manager.map(|_| "0x0feedc0de0000000000000000000000000000000"),
        })
    }

    fn validated_by(&self, chain: &str) -> Reply {
        match self.subnets.iter().find(|subnet| subnet.chains.iter().any(|it| it == chain)) {
            Some(subnet) => Ok(json!({"subnetID": subnet.id})),
            None if self.chain_called(chain).is_some() => Ok(json!({"subnetID": cb58(&[0; 32])})),
            None if self.transactions.contains_key(chain) => {
                Err(format!("{chain:?} is not a blockchain"))
            }
            None => Err(format!("problem retrieving blockchain {chain:?}: not found")),
        }
    }

    /// Of the bytes, only the codec version and the type are real.
    fn transaction(&self, id: &str, params: &Value) -> Reply {
        let is_accepted = |it: &Transaction| matches!(it.status, "Committed" | "Aborted");
        let tx =
            self.find_transaction(id).filter(is_accepted).ok_or("couldn't get tx: not found")?;
        Ok(if params["encoding"] == "json" {
            json!({"tx": {"unsignedTx": tx.fields, "credentials": [], "id": id}, "encoding": "json"})
        } else {
            let bytes = [[0, 0].as_slice(), &tx.type_id.to_be_bytes()].concat();
            json!({"tx": checked_hex(&bytes), "encoding": "hex"})
        })
    }

    fn subnet(&self, id: &str) -> Option<&Subnet> {
        self.subnets.iter().find(|subnet| subnet.id == id)
    }

    fn owner(&self, key: u8) -> Value {
        json!({"locktime": "0", "threshold": "1", "addresses": [self.address('P', key)]})
    }
}

/// An id parameter. As in Go, one that is left out is all zeros.
fn id_in(params: &Value, name: &str) -> Result<String, String> {
    match &params[name] {
        Value::Null => Ok(cb58(&[0; 32])),
        Value::String(id) if from_cb58(id).is_some_and(|it| it.len() == 32) => Ok(id.clone()),
        _ => Err(BAD_ARGUMENT.into()),
    }
}

pub(super) fn strings(list: &Value) -> Result<Vec<&str>, String> {
    let items = if list.is_null() { Some(&[][..]) } else { list.as_array().map(Vec::as_slice) };
    items.and_then(|items| items.iter().map(Value::as_str).collect()).ok_or(BAD_ARGUMENT.into())
}
