//! What a column's name says that it holds.

use avalanche_ai_words::among;

use super::{
    known::Known,
    units::{is_ticker, is_unit, terms},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Role {
    /// An address or a contact.
    Payee,
    /// What the payee is called, which may be a contact.
    Name,
    Amount,
    /// A figure that may be added to the amount, taken off it or meant in its place.
    Adjustment,
    Token,
    /// Safe's `token_type`.
    TokenType,
    Network,
    Sender,
    /// Whether the row is still to be paid.
    Status,
    /// When or how the row is to be paid.
    Terms,
    /// A number, date or code that is no money.
    Detail,
    Note,
    #[default]
    Unknown,
}

const ROLES: [(Role, &str); 11] = [
    (
        Role::Payee,
        "address addresses addr wallet wallets recipient recipients receiver payee beneficiary \
         destination account adresse empfänger destinataire dirección direccion destinatario \
         endereço indirizzo",
    ),
    (Role::Name, "name employee contact contributor contractor vendor supplier member nom nombre"),
    (
        Role::Amount,
        "amount amounts amt value quantity qty tokens sum total net salary wage wages pay payment \
         payout reward rewards allocation airdrop due owed payable betrag summe montant importe \
         monto cantidad valor importo bedrag",
    ),
    (
        Role::Adjustment,
        "gross fee fees tax taxes vat bonus deduction deductions discount withholding withheld \
         advance expenses reimbursement commission adjustment price rate fx balance share percent \
         percentage multiplier decimals brutto",
    ),
    (
        Role::Token,
        "token asset currency ccy cryptocurrency coin symbol ticker denomination währung devise moneda",
    ),
    (Role::Network, "network chain blockchain netzwerk"),
    (Role::Sender, "from sender payer"),
    (
        Role::Status,
        "status paid unpaid sent settled done processed approved approval active hold skip include \
         exclude cancelled canceled tx txn txid txhash hash statut état etat payé réglé zahlstatus \
         zahlungsstatus bezahlt erledigt estado estatus pagado situação situacao stato pagato \
         betaalstatus betaald",
    ),
    (Role::Terms, "scheduled schedule unlock release vesting method direction action"),
    (
        Role::Detail,
        "id no nr num number # index row line invoice ref reference po code date datum time timestamp \
         day week month year period months hours days email mail phone zip postcode department dept team \
         role title level grade rank country center centre project category link url",
    ),
    (
        Role::Note,
        "note notes memo comment comments description reason purpose remark remarks details",
    ),
];

/// Words that change nothing in the name of an address column, an amount column or a name column.
const PAYEE_FILLERS: &str = "to pay send payment payout cchain evm avalanche avax crypto public 0x \
    erc20 employee contributor contractor vendor supplier member holder user";
const AMOUNT_FILLERS: &str = "to be in of for the send transfer token crypto invoice monthly january \
    february march april may june july august september october november december jan feb mar apr jun \
    jul aug sep oct nov dec";
const NAME_FILLERS: &str = "full first last company recipient payee beneficiary receiver";
/// Units that only a title has: "Amount (k)". The last is a sign in another encoding than UTF-8.
const SCALES: &str = "raw k 000 000s % \u{FFFD}";
/// A longer title is a sentence, and says nothing for certain.
const MAX_TITLE_BYTES: usize = 100;
const ADDRESS: &str = "address addr wallet adresse";

#[derive(Clone, Debug, Default)]
pub(super) struct Heading {
    pub(super) role: Role,
    /// Whether every word is understood. "Old wallet" and "Amount last year" are not plain.
    pub(super) is_plain: bool,
    /// The `USDC` of "Amount (USDC)".
    pub(super) units: Vec<String>,
    words: Vec<String>,
}

impl Heading {
    pub(super) fn of(title: &str, known: &Known) -> Self {
        let (mut words, mut units) = (Vec::<String>::new(), Vec::new());
        if title.len() > MAX_TITLE_BYTES {
            return Self::default();
        }
        let terms = terms(title);
        let is_shouted = terms.len() > 1 && !title.contains(char::is_lowercase);
        for term in
            terms.iter().flat_map(|&it| if is_unit(it, known) { vec![it] } else { parts(it) })
        {
            let word = term.to_lowercase();
            let is_word = role_of(&word).is_some()
                || [PAYEE_FILLERS, AMOUNT_FILLERS]
                    .iter()
                    .any(|it| word != "avax" && among(&word, it));
            if word == "chain" && words.pop_if(|last| last == "c").is_some() {
                words.push("cchain".to_owned());
            } else if !is_word
                && (is_unit(term, known)
                    || among(&word, SCALES)
                    || (is_ticker(term) && !is_shouted))
            {
                units.push(term.to_owned());
            } else {
                words.push(word);
            }
        }
        let mut heading = Self { words, units, ..Self::default() };
        heading.role = heading.find_role(known);
        heading.is_plain = heading.has_no_other_words();
        heading
    }

    pub(super) fn has(&self, list: &str) -> bool {
        self.words.iter().any(|word| among(word, list))
    }

    /// Whether the column is called an address, and not just a recipient.
    pub(super) fn says_address(&self) -> bool {
        self.has(ADDRESS)
    }

    /// The last word that has a role decides, as in "Payment currency" and "Tax ID".
    fn find_role(&self, known: &Known) -> Role {
        let roles: Vec<Role> = self.words.iter().filter_map(|word| role_of(word)).collect();
        let has_role = |role| roles.contains(&role);
        let is_amount = self.has("amount");
        match roles.last().copied() {
            _ if self.has("token") && self.has("type standard") => Role::TokenType,
            _ if self.has("token nft") && self.has("id") => Role::Adjustment,
            _ if self.has("chain network") && self.has("id") => Role::Network,
            _ if self.has("transaction tx") && self.has("id link url") => Role::Status,
            _ if has_role(Role::Status)
                && self.words.last().is_some_and(|it| among(it, "in en"))
                && self.units.is_empty() =>
            {
                Role::Token
            }
            _ if self.has("date at on") && has_role(Role::Status) => Role::Status,
            _ if self.has("date on")
                && (self.has("pay payment payout") || has_role(Role::Terms)) =>
            {
                Role::Terms
            }
            _ if self.words == ["unit"] => Role::Token,
            _ if self.has("email mail") => Role::Detail,
            _ if self.has("hourly daily") && self.has("rate") => Role::Detail,
            Some(Role::Payee) if has_role(Role::Sender) => Role::Sender,
            Some(Role::Payee) if self.has("token asset contract") && !self.has("wallet") => {
                Role::Token
            }
            _ if self.words.last().is_some_and(|it| it == "to") && !is_amount => Role::Payee,
            Some(Role::Amount | Role::Token) if has_role(Role::Adjustment) => Role::Adjustment,
            Some(Role::Token | Role::Network | Role::Payee) if is_amount => Role::Amount,
            Some(role) => role,
            None if self.units.iter().any(|it| is_unit(it, known)) => Role::Amount,
            None => Role::Unknown,
        }
    }

    fn has_no_other_words(&self) -> bool {
        let (fillers, units_fit) = match self.role {
            Role::Payee => {
                (PAYEE_FILLERS, self.units.iter().all(|it| it.eq_ignore_ascii_case("avax")))
            }
            Role::Name => (NAME_FILLERS, self.units.is_empty()),
            _ => (AMOUNT_FILLERS, true),
        };
        let is_year = |word: &str| word.len() == 4 && word.starts_with("20");
        let fits = |word: &String| {
            role_of(word) == Some(self.role) || among(word, fillers) || is_year(word)
        };
        units_fit && self.words.iter().all(fits)
    }
}

fn role_of(word: &str) -> Option<Role> {
    ROLES.iter().find(|(_, words)| among(word, words)).map(|(role, _)| *role)
}

/// Takes `walletAddress` and `tokenaddress` apart.
fn parts(term: &str) -> Vec<&str> {
    let is_known = |part: &str| {
        let word = part.to_lowercase();
        role_of(&word).is_some() || among(&word, "to type contract")
    };
    let is_seam = |(head, tail): &(&str, &str)| {
        (head.ends_with(char::is_lowercase) && tail.starts_with(char::is_uppercase))
            || (is_known(head) && is_known(tail))
    };
    const LONGEST: usize = 24;
    let cuts = (1..term.len()).filter(|_| term.len() <= LONGEST && !is_known(term));
    match cuts.filter_map(|at| term.split_at_checked(at)).find(is_seam) {
        Some((head, tail)) => [vec![head], parts(tail)].concat(),
        None => vec![term],
    }
}
