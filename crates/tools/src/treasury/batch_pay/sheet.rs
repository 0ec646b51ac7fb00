//! A payment file as spreadsheets and Safe's CSV airdrop save it. No row is ever passed over.

use std::fmt;

use avalanche_ai_types::{Problem, Result, text::quoted};

const MAX_ROWS: usize = 1000;
/// How far down the header may be, below titles and notes.
const MAX_HEADER_LINE: usize = 50;
const SHAPE: &str = "Start the table with a header such as: address,amount,token";

/// The rows of a file, still as text.
pub(super) struct Sheet {
    pub(super) separator: Separator,
    pub(super) rows: Vec<Row>,
    /// The line and amount of a closing "Total" row.
    pub(super) total: Option<(usize, String)>,
}

pub(super) struct Row {
    pub(super) line: usize,
    pub(super) address: String,
    pub(super) amount: String,
    pub(super) token: Option<String>,
    pub(super) network: Option<String>,
    /// Whether Safe's `token_type` column says that it pays the coin.
    pub(super) is_native: bool,
    fault: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Separator(u8);

impl Separator {
    pub(super) const COMMA: Self = Self(b',');
    const ALL: [Self; 4] = [Self::COMMA, Self(b';'), Self(b'\t'), Self(b'|')];
}

impl fmt::Display for Separator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            b'\t' => f.write_str("a tab as the separator"),
            mark => write!(f, "\"{}\" as the separator", char::from(mark)),
        }
    }
}

/// Where each column is.
struct Layout {
    address: usize,
    amount: usize,
    token: Option<usize>,
    kind: Option<usize>,
    network: Option<usize>,
    /// The columns that have a name.
    named: Vec<bool>,
    /// The token in a header such as "Amount (USDC)".
    unit: Option<String>,
}

type Line = (usize, Vec<String>);

impl Sheet {
    pub(super) fn parse(text: &str) -> Result<Self> {
        for separator in Separator::ALL {
            let mut lines = lines(text, separator);
            if let Some((layout, first)) = find_table(&mut lines)? {
                return Self::read(separator, &layout, first.into_iter().chain(lines));
            }
        }
        Err(Problem::input(
            "no-header",
            format!(
                "no row in the first {MAX_HEADER_LINE} lines names an address column and an amount column"
            ),
            SHAPE,
        ))
    }

    fn read(
        separator: Separator,
        layout: &Layout,
        lines: impl Iterator<Item = Line>,
    ) -> Result<Self> {
        let mut lines: Vec<Line> = lines.take(MAX_ROWS + 2).collect();
        let total = lines.pop_if(|(_, cells)| is_total(cells));
        let total =
            total.and_then(|(line, cells)| Some((line, cell(&cells, Some(layout.amount))?)));
        match lines.len() {
            0 => Err(Problem::input(
                "no-rows",
                "it has no payments",
                "Add a row for each, below the header.",
            )),
            1..=MAX_ROWS => {
                let rows = lines.iter().map(|(line, cells)| layout.row(*line, cells)).collect();
                Ok(Self { separator, rows, total })
            }
            _ => Err(Problem::input(
                "too-large",
                format!("it has more than {MAX_ROWS} rows"),
                "Split it.",
            )),
        }
    }
}

impl Row {
    /// Refuses a row whose shape is wrong.
    pub(super) fn check(&self) -> Result<()> {
        self.fault.map_or(Ok(()), |fault| Err(Problem::input("bad-row", fault, "Correct the row.")))
    }
}

/// The rows that are not empty, with their line numbers and trimmed cells.
fn lines(text: &str, separator: Separator) -> impl Iterator<Item = Line> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(separator.0)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut line, mut counted) = (1, 0);
    // Valid UTF-8 in memory, read flexibly, cannot fail.
    let records = reader.into_records().map_while(std::result::Result::ok);
    let numbered = records.map(move |record| {
        // The reader's own line number lags after a CRLF or an empty line.
        let start =
            record.position().and_then(|it| usize::try_from(it.byte()).ok()).unwrap_or(counted);
        let rest = text.get(start..).unwrap_or_default().trim_start_matches(['\r', '\n']);
        let passed = text.get(counted..text.len() - rest.len()).unwrap_or_default();
        line += passed.replace("\r\n", "\n").matches(['\r', '\n']).count();
        counted += passed.len();
        let clean = |cell: &str| cell.trim().trim_matches(['"', '\'']).trim().to_owned();
        (line, record.iter().map(clean).collect::<Vec<_>>())
    });
    numbered.filter(|(_, cells)| cells.iter().any(|cell| !cell.is_empty()))
}

/// Reads up to the header. A file of bare `address,amount` rows has none, so its first row is
/// handed back.
fn find_table(lines: &mut impl Iterator<Item = Line>) -> Result<Option<(Layout, Option<Line>)>> {
    let mut above = None;
    for (line, cells) in lines.take_while(|(line, _)| *line <= MAX_HEADER_LINE) {
        if let Some(layout) =
            Layout::of_header(&cells).map_err(|it| it.at(format_args!("line {line}")))?
        {
            let Some(stray) = above else { return Ok(Some((layout, None))) };
            let message = format!("line {stray} looks like a payment, and is above the header");
            return Err(Problem::input("bad-row", message, "Move it below the header."));
        }
        match cells.as_slice() {
            [address, _] if is_address(address) && above.is_none() => {
                return Ok(Some((Layout::bare(), Some((line, cells)))));
            }
            _ if cells.iter().any(|cell| is_address(cell))
                && cells.iter().any(|cell| is_number(cell)) =>
            {
                above = above.or(Some(line));
            }
            _ => {}
        }
    }
    Ok(None)
}

fn is_address(cell: &str) -> bool {
    let digits = cell.strip_prefix("0x").or_else(|| cell.strip_prefix("0X"));
    digits.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

fn is_number(cell: &str) -> bool {
    cell.starts_with(|c: char| c.is_ascii_digit()) && !is_address(cell)
}

fn is_total(cells: &[String]) -> bool {
    let is_label = |cell: &String| {
        ["total", "totals", "sum", "grand total"]
            .contains(&cell.to_lowercase().trim_end_matches(':'))
    };
    cells.iter().any(is_label) && !cells.iter().any(|cell| is_address(cell))
}

fn cell(cells: &[String], column: Option<usize>) -> Option<String> {
    cells.get(column?).filter(|cell| !cell.is_empty()).cloned()
}

impl Layout {
    fn bare() -> Self {
        Self {
            address: 0,
            amount: 1,
            token: None,
            kind: None,
            network: None,
            named: vec![true; 2],
            unit: None,
        }
    }

    fn of_header(cells: &[String]) -> Result<Option<Self>> {
        const ADDRESS: &[&str] = &[
            "address",
            "wallet",
            "walletaddress",
            "receiveraddress",
            "recipientaddress",
            "toaddress",
        ];
        const PAYEE: &[&str] = &["receiver", "recipient", "to", "payee"];
        let names: Vec<String> = cells.iter().map(|cell| name(cell)).collect();
        let matching = |known: &[&str]| -> Vec<usize> {
            (0..names.len())
                .filter(|at| names.get(*at).is_some_and(|it| known.contains(&it.as_str())))
                .collect()
        };
        // Beside a precise column, a vaguer one holds something else: a person's name, a label.
        let find = |precise: &[&str], vague: &[&str]| match Some(matching(precise))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| matching(vague))[..]
        {
            [] => Ok(None),
            [column] => Ok(Some(column)),
            [first, second, ..] => {
                let [first, second] =
                    [first, second].map(|at| quoted(cells.get(at).map_or("", String::as_str)));
                let message = format!("the columns {first} and {second} mean the same");
                Err(Problem::input(
                    "ambiguous-header",
                    message,
                    "Rename the one that is not to be used.",
                ))
            }
        };
        let Some((address, amount)) =
            find(ADDRESS, PAYEE)?.zip(find(&["amount"], &["value", "quantity"])?)
        else {
            return Ok(None);
        };
        let unit = cells.get(amount).and_then(|it| it.split_once(['(', '['])).map(|(_, unit)| unit);
        Ok(Some(Self {
            address,
            amount,
            token: find(
                &["tokenaddress", "tokencontract"],
                &["token", "asset", "currency", "symbol", "tokensymbol", "coin"],
            )?,
            kind: find(&["tokentype"], &[])?,
            network: find(&["network", "chain", "chainid"], &[])?,
            named: cells.iter().map(|cell| !cell.is_empty()).collect(),
            unit: unit.map(|unit| {
                unit.trim_end_matches([')', ']']).trim().trim_start_matches("in ").to_owned()
            }),
        }))
    }

    fn row(&self, line: usize, cells: &[String]) -> Row {
        let token = cell(cells, self.token).or_else(|| self.unit.clone());
        let kind = cell(cells, self.kind).map(|kind| kind.to_lowercase());
        let is_named = |column: usize| self.named.get(column) == Some(&true);
        // Left of the table, a nameless column holds row numbers.
        let start = self.address.min(self.amount);
        let spills = cells
            .iter()
            .enumerate()
            .skip(start)
            .any(|(column, cell)| !cell.is_empty() && !is_named(column));
        let fault = match kind.as_deref() {
            _ if spills
                || (cells.len() > self.named.len()
                    && cells.get(self.amount + 1).is_some_and(|it| is_number(it))) =>
            {
                Some("it has more cells than the header, perhaps from a comma in its amount")
            }
            Some("erc20") if token.is_none() => {
                Some("its token_type is erc20, and it names no token")
            }
            None | Some("erc20" | "native") => None,
            Some(_) => {
                Some("its token_type is neither erc20 nor native, and only those can be paid")
            }
        };
        Row {
            line,
            address: cell(cells, Some(self.address)).unwrap_or_default(),
            amount: cell(cells, Some(self.amount)).unwrap_or_default(),
            token,
            network: cell(cells, self.network),
            is_native: kind.as_deref() == Some("native"),
            fault,
        }
    }
}

/// A column's name without case, spacing, punctuation or a unit in brackets.
fn name(cell: &str) -> String {
    let before_unit = cell.split(['(', '[']).next().unwrap_or_default();
    before_unit.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
