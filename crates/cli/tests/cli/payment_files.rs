//! Every row and column of a payment file is used, or named.

use avalanche_ai_testkit::{Anvil, Ran, Token, World};
use avalanche_ai_types::Address;

use crate::paying::PAYER;

const PAYEES: [(&str, Address); 3] = [
    ("{A}", Address::repeat_byte(0xA0)),
    ("{B}", Address::repeat_byte(0xA1)),
    ("{C}", Address::repeat_byte(0xA2)),
];

/// A payer who holds AVAX, the listed USDC and the unlisted FOO, and whose contact alice is `{A}`.
pub(crate) struct Desk {
    pub(crate) anvil: Anvil,
    pub(crate) world: World,
    pub(crate) usdc: Address,
    unlisted: Address,
}

impl Desk {
    pub(crate) fn open() -> Self {
        let anvil = Anvil::start();
        let [usdc, unlisted] = ["USDC", "FOO"].map(|symbol| Token::new(symbol, 6).deploy(&anvil));
        for token in [usdc, unlisted] {
            anvil.mint(token, PAYER, 10_u128.pow(15));
        }
        anvil.set_balance(PAYER, crate::paying::avax(100_000_000));
        let listing = format!("networks.local.tokens.USDC.address = '{usdc}'");
        let world = World::on(&anvil).with_account().configure(&listing);
        world.cli(&["contacts", "add", "alice", &PAYEES[0].1.to_string()]).ok();
        Self { anvil, world, usdc, unlisted }
    }

    fn spell(&self, text: &str) -> String {
        let names = PAYEES.into_iter().chain([("{USDC}", self.usdc), ("{FOO}", self.unlisted)]);
        names.fold(text.to_owned(), |text, (name, it)| text.replace(name, &it.to_string()))
    }

    /// `arguments` are parted by ` & `.
    pub(crate) fn propose(&self, file: &str, arguments: &str) -> Ran {
        let (file, arguments) = (format!("file={file}"), self.spell(arguments));
        let more = arguments.split(" & ").filter(|it| !it.is_empty());
        // Each case is a batch of its own, and no correction of the one that waits.
        self.world.cli(
            &["call", "batch_pay", &file, "--again"].into_iter().chain(more).collect::<Vec<_>>(),
        )
    }

    fn propose_text(&self, text: &str, arguments: &str) -> Ran {
        self.world.file("pay.csv", self.spell(text));
        self.propose("pay.csv", arguments)
    }

    /// Checks each file, with its arguments, against its payments or the words of its refusal.
    #[track_caller]
    fn expect(&self, cases: &[(&str, &str, Result<&str, &str>)]) {
        let wrong = cases.iter().filter_map(|(text, arguments, expected)| {
            let got = outcome(&self.propose_text(text, arguments));
            let is_right = match (&got, expected) {
                (Ok(paid), Ok(expected)) => paid == expected,
                (Err(said), Err(expected)) => said.contains(expected),
                _ => false,
            };
            (!is_right).then(|| format!("{text:?} {arguments}: {got:?}, not {expected:?}"))
        });
        let wrong: Vec<_> = wrong.collect();
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}

/// The payments on the approval screen, as `5 AVAX to {A}, 7 USDC to {B}`, or else the refusal.
pub(crate) fn outcome(ran: &Ran) -> Result<String, String> {
    let Some(screen) = ran.json["approval"]["details"].as_str() else {
        return Err(format!("{} {}", ran.text("/error/message"), ran.text("/error/hint")));
    };
    let sent: Vec<_> = screen.lines().filter_map(|it| Some(it.split_once(". send ")?.1)).collect();
    let sent = sent.iter().map(|it| match it.split_once(" (the unlisted") {
        Some((amount, rest)) => format!("{amount}{}", rest.split_once(')').unwrap().1),
        None => (*it).to_owned(),
    });
    let sent = sent.collect::<Vec<_>>().join(", ");
    let sent = PAYEES.iter().fold(sent, |text, (name, it)| text.replace(&it.to_string(), name));
    Ok(sent.replace("alice ({A})", "{A}"))
}

#[test]
fn the_asset_is_the_one_that_the_file_names_wherever_it_does() {
    let (usdc, avax) = (Ok("500 USDC to {A}"), Ok("500 AVAX to {A}"));
    let two_units = Err("two units");
    Desk::open().expect(&[
        ("Wallet Address,Amount,Payment Currency\n{A},500,USDC", "", usdc),
        ("Address,Amount USDC\n{A},500", "", usdc),
        ("Wallet,USDC\n{A},500", "", usdc),
        ("walletAddress,amountUsdc\n{A},500", "", usdc),
        ("Payee,Token Amount,Token Symbol\n{A},500,usdc", "", usdc),
        ("to,amount,token_address,symbol\n{A},500,{USDC},USDC", "", usdc),
        ("to,amount,token\n{A},$500.00,USDC", "", usdc),
        ("to,amount\n{A},$500", "token=USDC", usdc),
        ("to,amount\n{A},USDC 500", "", usdc),
        ("{A},500,USDC", "", usdc),
        ("Address,Amount (USD),Token\n{A},500,USDC", "", usdc),
        ("to,amount,token_address\n{A},500,0x0000000000000000000000000000000000000000", "", avax),
        ("to,amount,token address,symbol\n{A},500,{FOO},FOO", "", Ok("500 FOO to {A}")),
        ("to,amount,token address,symbol\n{A},500,{FOO},BAR", "", two_units),
        ("to,amount,token address,symbol\n{A},500,{FOO},USDC", "", two_units),
        ("Address,Amount (USD),Token\n{A},500,AVAX", "", two_units),
        ("Wallet,Amount,Denomination Currency,Payment Currency\n{A},500,EUR,USDC", "", two_units),
        ("to,amount\n{A},$500", "", two_units),
        ("to;amount\n{A};500 €", "token=USDC", two_units),
        ("to,Amount (wei)\n{A},500", "", Err("`wei` is not a listed token")),
        ("to,Amount DOGE\n{A},500", "", Err("`DOGE` is not a listed token")),
        ("to,amount,unit\n{A},500,gwei", "", Err("`gwei` is not a listed token")),
        ("Amounts in thousands\nto,amount\n{A},500", "", two_units),
        ("to,amount,Pay in\n{A},500,PNG", "", two_units),
        ("to,amount,token\n{A},500,AVAX", "token=USDC", Err("names another asset")),
        ("Payroll (USDC)\nto,amount\n{A},500", "", Err("line 1 says `USDC`")),
        ("Payroll (USDC)\nto,amount\n{A},500", "token=USDC", usdc),
        ("to,amount\n{A},500\nAll amounts are in dollars", "", Err("line 3 says `dollars`")),
        ("to,amount,note\n{A},500,March in USDC", "", two_units),
        ("to,amount,note\n{A},500,For the USDC launch", "token=AVAX", avax),
        ("to,amount,Preferred\n{A},500,USDC", "", Err("column C `Preferred` says `USDC`")),
        ("to,amount,Preferred\n{A},500,USDC", "token_column=preferred", usdc),
    ]);
}

#[test]
fn a_column_that_may_change_who_gets_what_is_checked_or_asked_about() {
    let (one, both) = (Ok("5 AVAX to {A}"), Ok("5 AVAX to {A}, 7 AVAX to {B}"));
    let status = "to,amount,Status\n{A},5,Pending\n{B},7,Paid";
    let payroll = "Name,Wallet,Gross,Tax,Net\nAda,{A},8,3,5";
    Desk::open().expect(&[
        (
            "Wallet Address,Amount,Payment Chain,Payment Currency\n{A},250,Ethereum,USDC",
            "",
            Err("line 2: it is for another chain, `Ethereum`"),
        ),
        ("to,amount,Payment Chain\n{A},5,Avalanche C-Chain", "", one),
        ("to,amount,chainId\n{A},5,43112", "", one),
        ("to,amount,chain\n{A},5,Avalanche P-Chain", "", Err("another chain")),
        ("to,amount,Via\n{A},5,Polygon", "", Err("another chain")),
        ("Recipient,C-Chain Address,Amount\nalice,{B},5", "", Err("columns disagree")),
        ("Name,Address,Amount\nAlice,{B},5", "", Err("columns disagree")),
        ("Recipient,C-Chain Address,Amount\nalice,{A},5\nBo,{B},7", "", both),
        ("Recipient,C-Chain Address,Amount\nalice,{B},5", "address_column=A", one),
        ("Address,Wallet,Amount\n1 Main Street,{A},5", "", one),
        ("Wallet,New wallet,Amount\n{A},{B},5", "", Err("columns disagree")),
        ("Old wallet,Amount\n{A},5", "", Err("address_column=")),
        ("to,amount,note\n{A},5,Use {B} from now on", "", Err("an address that it would not pay")),
        ("From,To,Amount\n{B},{A},5", "", Err("the sender is")),
        (payroll, "", Err("column C `Gross` and column D `Tax`")),
        (payroll, "amount_column=net", one),
        (payroll, "amount_column=take-home", Err("names no column")),
        ("to,amount,fee\n{A},5,0.00\n{B},7,", "", both),
        ("Wallet,AVAX,USDC\n{A},5,20", "", Err("amount_column=")),
        ("to,amount,Abzug\n{A},5.0,2", "", Err("column C `Abzug`")),
        ("Wallet,Hours\n{A},5", "", Err("amount_column=")),
        ("No.,Wallet,Hours,Rate,Amount,Invoice,Date\n1,{A},2,2.5,5,1042,2026-03-01", "", one),
        (status, "", Err("line 3: its column C `Status` says `Paid`")),
        (status, "skip_lines=3", one),
        (status, "skip_columns=Status", both),
        (status, "skip_lines=9", Err("where there is nothing")),
        ("to,amount,Paid?\n{A},5,no\n{B},7,No", "", both),
        ("to,amount,Approved\n{A},5,yes\n{B},7,", "", Err("line 3")),
        ("to,amount,Status\n{A},5,Approved\n{B},7,Pending", "", Err("sets line 3 apart")),
        ("to,amount,Pay date\n{A},5,2026-03-01\n{B},7,2026-04-01", "", Err("sets line 3 apart")),
        ("to,amount,Payment method\n{A},5,Crypto\n{B},7,Cheque", "", Err("sets line 3 apart")),
        ("to,amount,State\n{A},5,Completed", "", Err("may stop a payment")),
        ("to,amount,note\n{A},5,paid 3 March", "", Err("may stop a payment")),
        ("to,amount,note\n{A},5,Paid leave", "", one),
        ("to,amount,Platform\n{A},5,Base", "", Err("another chain")),
        ("to,amount,KYC\n{A},5,yes\n{B},7,no", "", Err("sets line 3 apart")),
        ("to,amount,note\n{A},5,DO NOT PAY yet", "", Err("may stop a payment")),
    ]);
}

#[test]
fn no_line_vanishes_and_no_amount_is_cut() {
    let both = Ok("5 AVAX to {A}, 7 AVAX to {B}");
    Desk::open().expect(&[
        ("address,amount,note\n{A},1,250.00", "", Err("may be one amount")),
        ("address,amount,invoice\n{A},1,250", "", Err("may be one amount")),
        ("address,amount,note\n{A},7,25", "", Err("may be one amount")),
        ("{A},1,250.00", "", Err("may be one amount")),
        ("{A} 1 250", "", Err("may be one amount")),
        ("alice,5\n{B},7", "", both),
        ("\u{200B}{A},5\n{B},7", "", both),
        ("alicia,5\n{B},7", "", Err("line 1: `alicia` is neither")),
        ("{A},five\n{B},7", "", Err("line 1")),
        ("to,amount,note\n{A},5,\"rent\n{B},7,hall", "", Err("line 2 opens a quote")),
        ("to,amount,note\n{A},5,\"rent\n{B},7,hall\n{C},9,\"x", "", Err("line 2 opens a quote")),
        ("to,amount,note\n{A},5,\"rent,\nhall\"\n{B},7,", "", both),
        ("{A} 5\n{B}   7", "", both),
        ("March\n{A}=5\n{B} = 7", "", both),
        ("address amount\n{A} 5 AVAX\n{B} 7 AVAX", "", both),
        ("{A} 5\n{B} 7\nThanks, and see you in 2027", "", both),
        ("{A},5\n{B},7\ncarol,TBD", "", Err("line 3: `carol` is neither")),
        ("{A},5\n{B},#DIV/0!", "", Err("more than a number")),
        ("{A},5\n{B} 7", "", Err("line 2")),
        ("{A},5\ncarol;7", "", Err("line 2")),
        ("to,amount\nDesign\n{A},5\nSales\n{B},7\nto,amount", "", both),
    ]);
}

#[test]
fn a_total_with_any_label_has_to_be_the_sum() {
    let both = Ok("5 AVAX to {A}, 7 AVAX to {B}");
    Desk::open().expect(&[
        ("to,amount\n{A},5\n{B},7\n,12", "", both),
        ("to,amount\n{A},5\n{B},7\nYhteensä,12\n\nApproved by Ann, 3 March", "", both),
        ("Total: 12\nto,amount\n{A},5\nSubtotal,5\n{B},7\nSubtotal,7\nGrand total,12", "", both),
        ("to,amount\n{A},5\n{B},7\n{C},1\nTotal,13", "skip_lines=4", both),
        (
            "to,amount,token\n{A},5,AVAX\n{B},7,USDC\nTotal,5,AVAX\nTotal USDC,7,",
            "",
            Ok("5 AVAX to {A}, 7 USDC to {B}"),
        ),
        ("to,amount\n{A},5\n{B},7\n,13", "", Err("line 4 has 13")),
        ("to,amount\n{A},5\n{B},7\nTotal,13\nThanks", "", Err("add up to 12")),
        ("to,amount\n{A},5\ncarol,5", "", Err("line 3: `carol` is neither")),
        ("to,amount\nalice,5\n{B},7\ncarol,12", "", Err("line 4: `carol` is neither")),
        (
            "to,amount\n{A},5\n{B},7\nTotal,12\n{C},1",
            "",
            Ok("5 AVAX to {A}, 7 AVAX to {B}, 1 AVAX to {C}"),
        ),
    ]);
}

#[test]
fn a_blank_token_beside_a_named_one_is_not_the_coin() {
    let file = "to,amount,token\n{A},5,USDC\n{B},7,";
    let mixed = Ok("5 USDC to {A}, 7 AVAX to {B}");
    Desk::open().expect(&[
        (file, "", Err("no asset is named in line 3")),
        (file, "skip_lines=2", Err("no asset is named in line 3")),
        ("{A},5 USDC\n{B},7", "", Err("no asset is named in line 2")),
        (file, "token=USDC", Ok("5 USDC to {A}, 7 USDC to {B}")),
        (file, "token=AVAX", mixed),
        ("token_type,token_address,receiver,amount\nerc20,{USDC},{A},5\nnative,,{B},7", "", mixed),
    ]);
}

#[test]
fn a_payee_without_an_address_is_no_total() {
    let (both, lacks) = (Ok("1 AVAX to {A}, 2 AVAX to {B}"), Err("line 4: it has no address"));
    let files =
        ["Cy,,3", "Cy (wallet to follow),,3", ",,3", "Итого,,3", "Amount to pay,,3", ",March,3"]
            .map(|last| format!("Name,Address,Amount\nAnn,{{A}},1\nBo,{{B}},2\n{last}"));
    Desk::open().expect(&[
        (&files[0], "", lacks),
        (&files[0], "skip_lines=4", both),
        (&files[1], "", lacks),
        (&files[2], "", both),
        (&files[3], "", both),
        (&files[4], "", both),
        (&files[5], "", both),
        ("Ann,{A},1\nBo,{B},2\nCy,,3", "", Err("line 3: it has no address")),
    ]);
}

#[test]
fn unused_text_that_changes_the_meaning_stops_its_row() {
    let (one, stops) = (Ok("5 AVAX to {A}"), Err("line 2: its column C"));
    let desk = Desk::open();
    for (title, paid, due) in [
        ("Statut", "payé", "à payer"),
        ("Zahlungsstatus", "bezahlt", "offen"),
        ("Estado", "pagado", "pendiente"),
        ("Situação", "pago", "a pagar"),
        ("Stato", "pagato", "da pagare"),
        ("Betaald", "ja", "nee"),
        ("Notes", "sent manually on 3 Jan", "to be paid by Friday"),
        ("Notes", "This was paid last week", "not yet sent"),
        ("Bemerkung", "bereits überwiesen", "noch nicht bezahlt"),
    ] {
        let [paid, due] = [paid, due].map(|it| format!("to,amount,{title}\n{{A}},5,{it}"));
        desk.expect(&[(&paid, "", stops), (&due, "", one)]);
    }
    let euros = "to,amount,Paid in\n{A},5,EUR";
    desk.expect(&[
        ("to,amount,Notes\n{A},5,Tether", "", Err("two units")),
        ("to,amount,Notes\n{A},5,in stablecoin please", "", Err("two units")),
        ("to,amount,Notes\n{A},5,stablecoin", "token=USDC", Ok("5 USDC to {A}")),
        (euros, "", Err("one for one in EURC")),
        (euros, "skip_columns=C", Err("two units")),
        ("to,amount,Paid in\n{A},5,USDC", "", Ok("5 USDC to {A}")),
        ("Name,Address,AVAX,USDC\nAnn,{A},1,\nBo,{B},,200", "", Err("To pay several assets")),
        ("Name,Old wallet,Amount\nAnn,{A},5", "", Err("address_column=B")),
    ]);
}

#[test]
fn the_approval_and_the_result_list_what_was_left_unused() {
    let desk = Desk::open();
    let file = "Payroll\nto,amount,team\n{A},5,Design\n{B},7,Sales\nThank you";
    let parked = desk.propose_text(file, "skip_lines=4").exits(4);

    let screen = parked.text("/approval/details");
    for unused in ["column C `team`.", "line 1 `Payroll`.", "line 4 `0x", "line 5 `Thank you`."] {
        assert!(screen.contains(&format!("Not used: {unused}")), "{screen}");
    }
    assert!(screen.contains("! The call leaves line 4 of the file unpaid."), "{screen}");
    let paid = crate::paying::approve(&desk.world, &parked).ok();
    assert_eq!(paid.json["calls"][0]["output"]["unused"].as_array().unwrap().len(), 4);
}

#[test]
fn unicode_text_and_a_windows_letter_in_an_unused_column_are_read() {
    let desk = Desk::open();
    let text = desk.spell("\u{FEFF}Name\tAddress\tAmount\r\nJosé\t{B}\t7\r\n");
    let unicode: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows: Vec<u8> = text.chars().filter_map(|c| u8::try_from(c).ok()).collect();

    for bytes in [unicode, windows] {
        desk.world.file("pay.txt", bytes);
        assert_eq!(outcome(&desk.propose("pay.txt", "")).unwrap(), "7 AVAX to {B}");
    }
    // In Windows-1252, this byte is the euro sign.
    desk.world.file("pay.txt", [desk.spell("to,amount\n{B},").as_bytes(), b"\x807"].concat());
    desk.propose("pay.txt", "").fails(2, "line 2");
}

#[test]
fn a_row_with_the_prefix_of_another_chain_is_refused() {
    Desk::open().expect(&[
        ("avax:{A},5", "", Ok("5 AVAX to {A}")),
        ("to,amount,token\navax:{A},5,avax:{USDC}", "", Ok("5 USDC to {A}")),
        ("eth:{A},5\navax:{B},7", "", Err("line 1: the prefix `eth:`")),
        ("to,amount,token\n{A},5,eth:{USDC}", "", Err("the prefix `eth:`")),
    ]);
}
