//! Text that no payment is taken from, and that may still contradict one: notes, titles, statuses.

use avalanche_ai_types::{Address, Problem, Result, parse_hash, text::quoted};
use avalanche_ai_words::{OTHER_CHAINS, among};
use avalanche_ai_workspace::spreadsheet::Row;

use super::{
    amounts::is_amount,
    columns::Column,
    heading::Role,
    known::{Known, addresses_in, words},
    records::filled,
};

const ELSEWHERE: &str = "which names another chain";

/// Statuses of a row that is still to be paid, with their words run together.
const OPEN: &str = "pending unpaid notpaid due open topay new ready approved active outstanding \
    todo confirmed ok àpayer apayer enattente impayé nonpayé offen ausstehend unbezahlt fällig zuzahlen \
    pendiente porpagar apagar pendente emaberto dapagare inattesa nonpagato tebetalen openstaand \
    onbetaald";
const YES: &str = "yes y true 1 oui ja sí sì si sim";
const NO: &str = "no n false 0 non nein nee não nao";
/// Remarks that stop a row when they are the whole cell, with their words run together.
const CLOSED: &str = "paid sent done settled completed processed hold cancelled canceled void \
    rejected declined failed duplicate skip terminated inactive incoming received bank banktransfer \
    wire sepa ach cash paypal pago paga paye";
/// Words that say, anywhere in a row's note, that it was paid or called off: in English, French,
/// German, Spanish, Portuguese, Italian and Dutch.
const DONE: &str = "paid prepaid sent settled transferred wired manually cancelled canceled \
    payé payée payés réglé réglée envoyé envoyée versé viré annulé annulée \
    bezahlt gezahlt ausgezahlt überwiesen gesendet erledigt storniert \
    pagado pagada enviado enviada transferido cancelado cancelada anulado quitado \
    pagato pagata inviato saldato annullato betaald uitbetaald verzonden overgemaakt voldaan geannuleerd";
/// Words before one of those that say that it is still to happen: "to be paid", "not yet sent".
const NOT_YET: &str = "be not yet non pas nicht no não niet";
/// Names that mean another chain when they are the whole cell of a column that is not understood.
const CHAIN_WORDS: &str = "base gnosis tron bitcoin celo linea zksync fantom trc20 bep20";
/// Remarks that stop a row wherever they stand.
const STOPS: &[&str] = &[
    "do not pay",
    "don t pay",
    "dont pay",
    "do not send",
    "don t send",
    "already paid",
    "paid already",
    "paid in full",
    "in cash",
    "on hold",
    "wrong address",
    "left the company",
    "ne pas payer",
    "nicht zahlen",
    "nicht bezahlen",
    "no pagar",
    "não pagar",
    "já pago",
    "foi pago",
    "non pagare",
    "niet betalen",
];

/// Refuses a row unless its status says that it is still to be paid.
pub(super) fn check_status(column: &Column, row: &Row) -> Result<()> {
    let status = words(column.of(row)).concat();
    let asks_to_pay = column.heading.has("approved approval active include unpaid");
    let is_open = match status.as_str() {
        "" => column.of(row).chars().all(|c| c == '-') && !asks_to_pay,
        yes if among(yes, YES) => asks_to_pay,
        no if among(no, NO) => {
            !asks_to_pay && !column.heading.has("status statut état etat estado stato")
        }
        "pending" => !asks_to_pay,
        other => among(other, OPEN),
    };
    if is_open { Ok(()) } else { Err(contradiction(column, row, "so it may not be due")) }
}

/// Refuses a row whose cell in an unused column stops it, or names another payee or chain.
pub(super) fn check_cell(column: &Column, row: &Row, payee: Address, known: &Known) -> Result<()> {
    let text = column.of(row);
    let is_chain = column.heading.role == Role::Unknown && among(&text.to_lowercase(), CHAIN_WORDS);
    match objection(text, Some(payee), known).or(is_chain.then_some(ELSEWHERE)) {
        Some(cause) => Err(contradiction(column, row, cause)),
        None => Ok(()),
    }
}

/// Refuses a title, a note or a total that may be a payment, or may bear on the payments.
pub(super) fn check_line(row: &Row, known: &Known) -> Result<()> {
    let text = line_text(row);
    let is_elsewhere = words(&text).iter().any(|word| among(word, OTHER_CHAINS));
    let cause = filled(row)
        .find_map(|it| objection(it, None, known))
        .or(objection(&text, None, known))
        .or(is_elsewhere.then_some(ELSEWHERE))
        .or(filled(row).any(|it| is_run_together(it, known)).then_some("which may be a payment"));
    let Some(cause) = cause else { return Ok(()) };
    Err(Problem::input(
        "bad-row",
        format!("it is no row of the table, and says {}, {cause}", quoted(&text)),
        format!("Correct the file, or leave the line out with skip_lines={}.", row.number),
    ))
}

pub(super) fn line_text(row: &Row) -> String {
    filled(row).collect::<Vec<_>>().join(" ")
}

fn objection(text: &str, payee: Option<Address>, known: &Known) -> Option<&'static str> {
    let words = words(text);
    let sentence = format!(" {} ", words.join(" "));
    let is_expected = |address: Address| {
        Some(address) == payee
            || address == known.sender
            || known.network.registry().token_at(address).is_some()
    };
    let is_elsewhere = |word: &str| {
        among(word, OTHER_CHAINS)
            || (among(word, "mainnet fuji testnet") && known.check_network(word).is_err())
    };
    let names_chain = match &words[..] {
        [word] => is_elsewhere(word),
        _ => words
            .windows(2)
            .any(|it| matches!(it, [on, word] if among(on, "on via") && is_elsewhere(word))),
    };
    // A title such as "Salaries paid monthly" speaks of no row, so there only the first word counts.
    let reach = if payee.is_some() { words.len() } else { 1 };
    if (0..reach).any(|at| says_done(&words, at))
        || among(&words.concat(), CLOSED)
        || STOPS.iter().any(|it| sentence.contains(&format!(" {it} ")))
    {
        Some("which may stop a payment")
    } else if words.iter().any(|word| parse_hash(word).is_ok()) {
        Some("which may be the hash of a payment that was made")
    } else if !addresses_in(text).all(is_expected) {
        Some("which holds an address that it would not pay")
    } else {
        names_chain.then_some(ELSEWHERE)
    }
}

fn says_done(words: &[String], at: usize) -> bool {
    let is_among = |at: Option<usize>, list| {
        at.and_then(|at| words.get(at)).is_some_and(|word| among(word, list))
    };
    is_among(Some(at), DONE)
        && !is_among(at.checked_sub(1), NOT_YET)
        && !(is_among(Some(at), "paid") && is_among(Some(at + 1), "leave time holiday vacation in"))
}

/// Whether a cell is a payee and an amount with another separator than the file's: `alice 5`.
fn is_run_together(text: &str, known: &Known) -> bool {
    let mut splits = text.match_indices([' ', '\t', ',', ';', '|', '=']).take(20);
    let is_payment = |(at, mark): (usize, &str)| {
        let (name, amount) =
            (text.get(..at).unwrap_or_default(), text.get(at + 1..).unwrap_or_default());
        let is_name = known.is_payee(name.trim()) || (mark != " " && !name.contains(' '));
        is_name && is_amount(amount.trim(), known)
    };
    known.is_contact(text) || splits.any(is_payment)
}

fn contradiction(column: &Column, row: &Row, cause: &str) -> Problem {
    Problem::input(
        "bad-row",
        format!("its {column} says {}, {cause}", quoted(column.of(row))),
        format!(
            "Leave such lines out, as with skip_lines={}, or pay them regardless, with skip_columns={}.",
            row.number,
            column.letter()
        ),
    )
}
