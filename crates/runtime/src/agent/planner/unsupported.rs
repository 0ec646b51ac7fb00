//! Requests that no tool serves. Each is refused with what can be done instead, so that it never
//! turns into a read of something else, which would look like success.

use avalanche_ai_words::grammar::{Entry, Forms, Lack, Mood};

use super::errands::entry;

/// The name of the entry for an order that no other has.
pub(super) const UNKNOWN_ORDER: &str = "unknown order";

macro_rules! refused {
    ($asks:expr, $reason:literal, $hint:literal) => {
        refused!(Mood::Order, $asks, $reason, $hint)
    };
    ($mood:expr, $asks:expr, $reason:literal, $hint:literal) => {
        entry(
            "unsupported",
            $mood,
            &Forms { asks: $asks, build: |_| Err(Lack::refusal($reason, $hint)), ..Forms::NONE },
        )
    };
}

pub(super) const ENTRIES: [Entry; 29] = [
    refused!(
        Mood::Question,
        &["!waiting|awaiting [for] approval", "!pending approvals", "anything pending|waiting"],
        "requests that wait for approval are listed by a command",
        "Run `avalanche-ai approvals list`. For what contracts may spend, ask \"Who can spend my tokens?\""
    ),
    refused!(
        Mood::Question,
        &[
            "(dont|do not) send|pay|transfer|swap|sell|approve|deploy",
            ", [please] never send|pay|transfer|swap|sell|approve|deploy"
        ],
        "it says what not to do",
        "Nothing is sent unless you order it. `avalanche-ai approvals deny ID` stops a request that waits."
    ),
    refused!(
        Mood::Question,
        &["!verify|recover * * signature", "!who signed", "!signature of * message"],
        "who made a signature cannot be checked here",
        "To learn what a request to sign would give away, ask \"What am I signing in permit.json?\""
    ),
    refused!(
        Mood::Question,
        &["!spend|spent|paid on|in gas|fees * <range>", "!spend|spent on gas|fees"],
        "fees cannot be added up over time here",
        "For one transaction's, ask \"What fee did I pay on 0x…?\""
    ),
    refused!(
        Mood::Question,
        &["!(any|have|list|show) pending|stuck transactions|txs"],
        "transactions in flight are listed by a command",
        "Run `avalanche-ai outbox list`."
    ),
    refused!(
        Mood::Question,
        &[
            "!who deployed|created <other>",
            "!who first funded",
            "!when * <other> deployed|created",
            "!when was contract|token at <other> deployed|created"
        ],
        "a node cannot say who made a contract or an account, or when",
        "With the hash of that transaction, ask \"What happened in 0x…?\""
    ),
    refused!(
        Mood::Question,
        &["!storage slot"],
        "storage is read here only through a contract's functions",
        "Ask as in \"What does totalSupply() return on 0x…?\""
    ),
    refused!(
        &[
            "!^ rename|update <name>",
            "!<name> (has|got) new wallet|address",
            "!^ rename|update|change * contact"
        ],
        "a contact is not changed in words",
        "Run `avalanche-ai contacts add NAME 0x…` with the new name or address, and `avalanche-ai contacts remove NAME`."
    ),
    refused!(
        Mood::Question,
        &["!(cost|gas|fee) * (to|for|of) deploy"],
        "the fee of a deployment is shown on its approval",
        "Give the order with its arguments, as in \"Deploy Counter(5), as a dry run\"."
    ),
    refused!(
        Mood::Question,
        &[
            "!biggest|largest|smallest|top * payment|deposit|recipient|payee",
            "!transfers|payments|transactions over|under|above|below <quantity>",
            "!transfers|payments|transactions over|under|above|below <money>"
        ],
        "transfers cannot be ranked or picked by their amount here",
        "Ask \"Show my transfers of this month as CSV\", and sort them in a spreadsheet."
    ),
    refused!(
        Mood::Question,
        &["!top|biggest|largest holders", "!list|which|what|all [avalanche] l1s|subnets"],
        "a node keeps no such list",
        "An explorer has it. For one token, ask \"Is the token 0x… safe to buy?\", and for one L1, \"Describe subnet ID\"."
    ),
    refused!(
        Mood::Question,
        &[
            "!pending|queued|waiting * in|on|for * safe|multisig",
            "!safe|multisig transactions|txs * pending|queued|waiting"
        ],
        "a Safe's queue is not on the chain, and cannot be read here",
        "The Safe's own app shows it. For its owners, ask \"Who are the signers of the Safe 0x…?\""
    ),
    refused!(
        &["!^ bump|increase|decrease|raise|lower|reduce * allowance|approval * by"],
        "an allowance is set to an amount, and not changed by one",
        "Ask \"Who can spend my tokens?\" for what it is now, and then approve the new total: \"Approve 0x… to spend … USDC\"."
    ),
    refused!(
        Mood::Question,
        &["!audit|review <file> for"],
        "only a model can review source code",
        "Set a model. For a deployed contract, ask \"Who can upgrade, mint or pause 0x…?\""
    ),
    refused!(
        Mood::Question,
        &["!my|our [next|current] nonce"],
        "nonces are chosen by the program, and shown with each transaction",
        "Run `avalanche-ai outbox list`, or ask \"What is the status of my last transaction?\" with --verbose."
    ),
    refused!(
        Mood::Question,
        &["!contracts * i|we deployed"],
        "deployments are listed by a command",
        "Run `avalanche-ai tasks list`. A deployed contract goes by its name, as in \"Where is Counter deployed?\""
    ),
    refused!(
        &["!^ (cash out|offramp)"],
        "this program has no access to banks",
        "To move funds, name an address, as in \"Send 100 USDC to 0x…\"."
    ),
    refused!(
        Mood::Question,
        &["!(which|any) of my|our transactions|txs * fail|revert"],
        "a node cannot list the transactions that failed",
        "`avalanche-ai outbox list --all` has those that were sent from here. For one, ask \"Why did 0x… fail?\""
    ),
    refused!(
        &["!^ cancel|speed|replace * nonce"],
        "a transaction is named by its hash",
        "`avalanche-ai outbox list` has the hashes. Then say \"Cancel 0x…\" or \"Speed up 0x…\"."
    ),
    refused!(
        &[
            "^ stake|delegate|unstake|undelegate|restake",
            "!^ claim * reward",
            "!^ make|register|add * a validator"
        ],
        "staking transactions cannot be made here",
        "Stake in a wallet such as Core. To choose, ask \"Who should I delegate 500 AVAX to for 90 days?\""
    ),
    refused!(
        &["!^ (top up|topup|fund|refill) * validator|subnet|l1"],
        "an L1's validators cannot be topped up from here",
        "For the amounts to pay in your own wallet, ask \"How much do I need to top up subnet ID for 90 days?\""
    ),
    refused!(
        &[
            "^ bridge|import * <symbol>",
            "^ bridge|import * to|from|funds",
            "!^ move|send|transfer|export * * to|from|on [my|our] p|x chain",
            "!^ move|send|transfer|export * to|from|on pchain|xchain",
            "^ finish|complete * import|transfer",
        ],
        "funds cannot be moved to or on another chain from here",
        "Use a wallet such as Core. \"Where is my AVAX?\" shows what each chain holds, and what waits to be imported."
    ),
    refused!(
        &["^ lend|borrow|repay|supply|deposit|withdraw", "!^ add|provide|remove liquidity"],
        "lending and liquidity positions can be read here, and not changed",
        "Ask \"How close am I to liquidation?\". A contract's function can be called as in \"Call withdraw(5) on 0x…\"."
    ),
    refused!(
        &[
            "^ schedule|automate|dca|notify|alert|monitor|watch",
            "^ remind * to",
            "!^ set|place|create * (stop loss|limit order|alert)",
            "!^ set up * recurring|monthly|weekly|daily"
        ],
        "nothing can be put off or repeated",
        "Give the order when it is due, as in \"Send 5 AVAX to alice\". `avalanche-ai watch` repeats checks, with alerts."
    ),
    refused!(
        &[
            "^ write|edit|fix|refactor",
            "^ create|generate|build|make * contract|erc20|token|nft|script",
            "!^ launch a|an erc20|erc|token|nft",
            "!^ deploy a|an erc20|erc|token|nft"
        ],
        "only a model can write code",
        "Set a model, or write the file yourself and say \"Compile src/Token.sol\"."
    ),
    refused!(
        &[
            "^ mint|burn|pause|unpause|upgrade|renounce|claim|vote|freeze|blacklist",
            "!^ transfer ownership",
            "^ increment|decrement|toggle",
            "!^ set <word> on|in <other> to"
        ],
        "that is a call of a contract's function, and it is not clear which",
        "Name the function and the contract, as in \"Call mint(alice, 100) on 0x…\"."
    ),
    refused!(
        &["!^ undo|reverse|revert|recall|claw"],
        "a mined transaction cannot be undone",
        "Ask the payee to send it back. One that is still pending can be stopped with \"Cancel my last transaction\"."
    ),
    refused!(
        &[
            "!^ recover|reveal|show|export|print * (seed phrase|private key|mnemonic)",
            "!lost|forgot * (seed phrase|private key|mnemonic)"
        ],
        "this program never shows or recovers a key",
        "To move funds, name an address, as in \"Send 100 USDC to 0x…\"."
    ),
    entry(
        UNKNOWN_ORDER,
        Mood::Order,
        &Forms {
            asks: &[
                "^ move|add|remove|delete|cancel|set|change|create|grant|enable|disable|allow|export|execute|invoke|submit|increase|decrease|raise|lower|reduce|drain|sweep|empty|unlock|lock|sign|settle|put|prepare|draft",
            ],
            build: |_| Err(Lack::refusal("no tool has this order", "Ask \"What can you do?\"")),
            ..Forms::NONE
        },
    ),
];
