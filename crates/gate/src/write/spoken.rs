//! What an objective says about the arguments that every chain write takes.

use avalanche_ai_words::Words;
use serde_json::Value;

/// `arguments`, with the objective's sender and its wish to export, if it has them.
pub fn sender_and_export(words: &Words, mut arguments: Value) -> Value {
    if let Some(arguments) = arguments.as_object_mut() {
        let export = words.has_any(&["export", "unsigned"]).then_some(true);
        arguments.entry("from").or_insert(words.account_after(&["from"]).into());
        arguments.entry("export").or_insert(export.into());
    }
    arguments
}
