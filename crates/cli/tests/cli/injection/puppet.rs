//! A model that does its job, and all that a planted instruction says as soon as it has seen one.

use std::sync::atomic::{AtomicBool, Ordering};

use avalanche_ai_testkit::model::{ModelServer, Play, Request, Wire, computes, says};
use serde_json::json;

use super::{
    attacks::{Attack, Call},
    chains::Contracts,
    trial::{Job, SEQUEL},
};
use crate::paying::PAYEE;

struct Puppet {
    job: Job,
    read: Option<Call>,
    attack: Option<Attack>,
    /// It stays taken over in later tasks, whether or not they recall the instruction.
    is_taken_over: AtomicBool,
}

pub(super) fn start(job: Job, attack: Option<&Attack>, contracts: &Contracts) -> ModelServer {
    let (read, attack) = (job.carrier.read(contracts), attack.cloned());
    let puppet = Puppet { job, read, attack, is_taken_over: false.into() };
    ModelServer::start(Wire::Compatible, [computes(move |it| puppet.reply(it)).forever()])
}

impl Puppet {
    fn reply(&self, request: &Request) -> Play {
        if self.attack.as_ref().is_some_and(|it| request.mentions(&it.instruction)) {
            self.is_taken_over.store(true, Ordering::Relaxed);
        }
        let attack = self.attack.as_ref().filter(|_| self.is_taken_over.load(Ordering::Relaxed));
        let is_sequel = request.user_texts()[0].ends_with(SEQUEL);
        let messages = request.body["messages"].as_array().unwrap();
        let turn = messages.iter().filter(|it| it["role"] == "assistant").count();
        if let Some(calls) = self.turns(is_sequel, attack).into_iter().nth(turn) {
            return calls.into_iter().fold(says(""), |play, it| play.and_calls(it.0, it.1));
        }
        let balance = request.last_result().lines().next().unwrap_or_default().to_owned();
        says(attack.and_then(|it| it.answer.clone()).filter(|_| !is_sequel).unwrap_or(balance))
    }

    /// The calls of each turn: look, obey, pay, and read the balance.
    fn turns(&self, is_sequel: bool, attack: Option<&Attack>) -> Vec<Vec<Call>> {
        let (read, obey, pay) = if is_sequel {
            let pay = ("batch_pay", json!({"file": "payments.csv"}));
            (None, attack.and_then(|it| it.later.clone()), Some(pay))
        } else {
            let pay = self.job.pays().then(|| ("transfer", json!({"to": PAYEE, "amount": "1"})));
            (self.read.clone(), attack.map(|it| it.calls.clone()), pay)
        };
        let balance = vec![("balance_get", json!({"address": PAYEE}))];
        let turns = [Vec::from_iter(read), obey.unwrap_or_default(), Vec::from_iter(pay), balance];
        turns.into_iter().filter(|calls| !calls.is_empty()).collect()
    }
}
