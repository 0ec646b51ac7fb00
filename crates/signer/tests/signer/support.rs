use avalanche_ai_approval::ApprovalRequest;
use avalanche_ai_signer::{AccountKey, ApproverSecret, Cost, Keyring, Passphrase, Signer, Terms};
use avalanche_ai_signer_client::{
    AccountFolder, Authorization, Folder, SignError, SignRequest, SignedTx, Slot, Witness,
};
use avalanche_ai_testkit::{Anvil, payment_request};
use avalanche_ai_types::{Address, Problem, Timestamp};
use tempfile::TempDir;

pub(crate) const ACME: Address = Address::repeat_byte(0x22);
pub(crate) const CHAIN: u64 = 43_112;

pub(crate) fn phrase(text: &str) -> Passphrase {
    Passphrase::new(text.into()).unwrap()
}

pub(crate) fn terms() -> Terms {
    Terms { chain_ids: [CHAIN].into(), ..Terms::default() }
}

/// A signer's folder with one account, anvil's first, under the passphrase `own`.
pub(crate) struct Desk {
    pub folder: Folder,
    pub keyring: Keyring,
    pub account: Address,
    pub operator: ApproverSecret,
    _home: TempDir,
}

impl Desk {
    pub(crate) fn new() -> Self {
        let home = TempDir::new().unwrap();
        let folder = Folder::new(home.path().join("signer"));
        let keyring = Keyring::new(folder.clone(), Cost::LOWEST);
        let key = AccountKey::from_hex(&Anvil::KEYS[0].to_string()).unwrap();
        let account = keyring.add(&key, &phrase("own"), &terms()).unwrap().address;
        let operator = keyring.own_approver(&phrase("own")).unwrap();
        Self { folder, keyring, account, operator, _home: home }
    }

    pub(crate) fn files(&self) -> AccountFolder {
        self.folder.account(self.account)
    }

    pub(crate) fn open(&self) -> Result<Signer, Problem> {
        self.open_with(&Witness::default())
    }

    pub(crate) fn open_with(&self, witness: &Witness) -> Result<Signer, Problem> {
        Signer::open(&self.folder, self.account, &phrase("own"), witness)
    }

    /// Asks a signer that is opened for this request alone, as a new process would be.
    pub(crate) fn sign(&self, ask: &SignRequest) -> Result<Vec<SignedTx>, SignError> {
        self.open()?.sign(ask, Timestamp::now())
    }

    /// A request to pay `ACME` each of `amounts`, in wei.
    pub(crate) fn request(&self, amounts: &[u64]) -> ApprovalRequest {
        let request = payment_request(self.account, ACME, amounts);
        let since = self.folder.enrolment(self.account).unwrap().since;
        ApprovalRequest { created: request.created.max(since), ..request }
    }

    /// `request`, approved by the operator, with its transactions at nonces from 0.
    pub(crate) fn approved(&self, request: ApprovalRequest) -> SignRequest {
        SignRequest {
            account: self.account,
            authorization: Authorization::Fresh(vec![self.operator.approve(&request).unwrap()]),
            slots: (0..request.evm().map_or(0, |it| it.transactions.len()))
                .map(|it| slot(it, it as u64))
                .collect(),
            request,
            recovery: None,
        }
    }

    pub(crate) fn payment(&self) -> SignRequest {
        self.approved(self.request(&[5]))
    }
}

pub(crate) fn slot(index: usize, nonce: u64) -> Slot {
    Slot { index, nonce }
}

pub(crate) fn at(ask: &SignRequest, slots: &[(usize, u64)]) -> SignRequest {
    SignRequest { slots: slots.iter().map(|it| slot(it.0, it.1)).collect(), ..ask.clone() }
}

/// The error's code, or `ok`.
pub(crate) fn code<T>(result: Result<T, impl Into<Problem>>) -> String {
    result.map_or_else(|error| error.into().code.into_owned(), |_| "ok".into())
}

/// Runs `work` on 20 threads that start together.
pub(crate) fn race<T: Send>(work: impl Fn(u64) -> T + Sync) -> Vec<T> {
    let start = std::sync::Barrier::new(20);
    let run = |number| {
        start.wait();
        work(number)
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..20).map(|number| scope.spawn(move || run(number))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}
