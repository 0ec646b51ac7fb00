//! The real signer, with its rules and its journal, on a thread and at the history's time. What it
//! signs is noted, so that each transaction on the chain can be traced to its task.

use std::{fs, io::BufReader, path::PathBuf, thread, time::Duration};

use avalanche_ai_signer::{AccountKey, Cost, Keyring, Passphrase, Signer, Terms};
use avalanche_ai_signer_client::{
    Authorization, Folder, SignRequest, SignedTx, Unlocked, Witness,
    wire::{self, Ask, Listener, Reply, Stream},
};
use avalanche_ai_types::{ApprovalId, TaskId};
use serde_json::json;

use crate::{
    chain::{CHAIN_ID, Tx},
    product::timestamp,
    rig::approver,
    world::{ACCOUNT, DAY, KEY, World},
};

/// The transactions of one request.
pub(crate) struct Signing {
    pub time: Duration,
    pub task: TaskId,
    pub request: ApprovalId,
    pub standing: Option<ApprovalId>,
    pub transactions: Vec<Tx>,
}

/// It starts unlocked, and stops when it is dropped.
pub(crate) struct RunningSigner {
    folder: Folder,
    socket: PathBuf,
    thread: Option<thread::JoinHandle<()>>,
}

impl RunningSigner {
    pub(crate) fn start(folder: Folder, world: World) -> Self {
        let passphrase = Passphrase::new("history".into()).unwrap();
        let approvers = vec![approver(1)];
        let terms = Terms { approvers, quorum: None, chain_ids: [CHAIN_ID].into() };
        let key = AccountKey::from_hex(KEY).unwrap();
        Keyring::new(folder.clone(), Cost::LOWEST).add(&key, &passphrase, &terms).unwrap();
        let signer = Signer::open(&folder, ACCOUNT, &passphrase, &Witness::default()).unwrap();
        let socket = folder.path().join("socket");
        let listener = Listener::bind(&socket).unwrap();
        let thread = Some(thread::spawn(move || serve(&listener, signer, &world)));
        let running = Self { folder, socket, thread };
        running.unlock();
        running
    }

    pub(crate) fn unlock(&self) {
        let unlocked = Unlocked { socket: self.socket.clone(), until: timestamp(DAY * 10_000) };
        fs::write(self.folder.account(ACCOUNT).unlocked(), json!(unlocked).to_string()).unwrap();
    }

    pub(crate) fn lock(&self) {
        fs::remove_file(self.folder.account(ACCOUNT).unlocked()).ok();
    }
}

impl Drop for RunningSigner {
    fn drop(&mut self) {
        if Stream::connect(&self.socket).and_then(|it| wire::send(&it, &Ask::Lock)).is_ok() {
            self.thread.take().map(thread::JoinHandle::join);
        }
    }
}

fn serve(listener: &Listener, mut signer: Signer, world: &World) {
    for stream in listener.incoming().map(Result::unwrap) {
        let reply: Reply = match wire::receive(BufReader::new(&stream)) {
            Ok(Ask::Sign(ask)) => {
                let state = &mut *world.state();
                let signed = signer.sign(&ask, timestamp(state.now));
                state.signings.extend(signed.iter().map(|it| signing(&ask, it, state.now)));
                signed
            }
            Ok(Ask::Revoke(id)) => signer.revoke(id).map(|()| Vec::new()).map_err(Into::into),
            Ok(Ask::Lock) => return,
            // The client only wanted to know that a signer listens.
            Err(_) => continue,
        };
        wire::send(&stream, &reply).unwrap();
    }
}

fn signing(ask: &SignRequest, signed: &[SignedTx], time: Duration) -> Signing {
    let standing = match &ask.authorization {
        Authorization::Standing(standing, _) => Some(standing.id),
        Authorization::Fresh(_) => None,
    };
    let transactions = signed.iter().map(|it| Tx::decode(&it.raw)).collect();
    Signing { time, task: ask.request.task, request: ask.request.id, standing, transactions }
}
